// SPDX-License-Identifier: GPL-2.0-or-later
// The script parser. It gives a tree that prints as a script that parses alike, or a located error.
#include "compiler/diagnostics/report.hpp"
#include "compiler/syntax/parser.hpp"
#include "compiler/syntax/printer.hpp"
#include "tests/fuzz/fuzzer.hpp"

using namespace tapvm;

namespace {

const Macro* no_macro(std::string_view) {
  return nullptr;
}

std::string condition_value(const Token& name) {
  if (name.text == "arch") return "x86_64";
  return name.text.starts_with("CONFIG_") ? "y" : "6.1.0";
}

// False if the text is refused.
template <typename Parse>
bool parses(std::string_view text, const Parse& parse) {
  SourceManager sources;
  const FileId file = sources.add_static("input", text, Origin::kUser);
  try {
    parse(file, Environment{ScriptArguments({"7", "a \"b", "-1 + x"}), condition_value});
    return true;
  } catch (const CompileError& error) {
    const Location& where = error.diagnostic().location;
    FUZZ_REQUIRE(where.file == file && size_t{where.offset} + where.length <= text.size());
    FUZZ_REQUIRE(render(make_report(error.diagnostic(), sources)).starts_with("input:"));
    return false;
  }
}

bool prints(std::string_view text, std::string& printed) {
  return parses(text, [&](FileId file, const Environment& environment) {
    printed = to_text(parse_script(file, text, environment, no_macro));
  });
}

}  // namespace

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text = fuzz::as_text(data, size);
  if (std::string once, twice; prints(text, once)) {
    // What is not supported prints as a remark.
    if (once.find("%{ /*") != std::string::npos) return 0;
    if (!prints(once, twice) || twice != once) {
      fprintf(stderr, "printed:\n%s\nand then:\n%s\n", once.c_str(), twice.c_str());
      FUZZ_REQUIRE(!"what is printed parses alike");
    }
    return 0;
  }
  parses(text, [&](FileId file, const Environment& environment) {
    to_text(parse_listing(file, text, environment, no_macro));
  });
  parses(text, [&](FileId file, const Environment& environment) {
    parse_macros(file, text, environment);
  });
  return 0;
}
