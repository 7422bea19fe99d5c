// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/native/embedded.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <vector>

#include "bytecode/format/digest.h"
#include "compiler/syntax/c_text.hpp"
#include "compiler/target/model/error.hpp"

namespace tapvm::native {
namespace {

using Settings = std::map<std::string_view, std::string_view>;

struct Variable {
  std::string type;  // LONG, STRING or VOID
  std::string name;
};

struct Block {
  bool is_expression = false;
  Variable result;
  std::vector<Variable> arguments;
  std::string_view code;
};

Block parse_block(std::string_view text) {
  const std::size_t end = std::min(text.find('\n'), text.size());
  std::istringstream head{std::string(text.substr(0, end))};
  Block block{.result = {"", "__retvalue"}, .arguments = {}, .code = text.substr(end)};
  std::string form;
  head >> form >> block.result.type;
  block.is_expression = form == "expression";
  for (Variable argument; head >> argument.type >> argument.name;) {
    block.arguments.push_back(argument);
  }
  return block;
}

std::string member(const Variable& variable, std::string_view prefix) {
  return fmt::format("\t\tTVM_C_{}({}{});\n", variable.type == "STRING" ? "STRING" : "LONG", prefix,
                     variable.name);
}

std::string statements(const Block& block) {
  if (block.is_expression) return fmt::format("\tSTAP_RETURN(({}\n\t));\n", block.code);
  return fmt::format("\t{{{}\n\t}}\n", block.code);
}

std::string block_function(const Block& block, std::size_t number) {
  // An argument may share its name with one of the kernel's macros.
  const char* prefix = block.code.find("/* unmangled */") == std::string::npos ? "arg_" : "";
  std::string before = fmt::format("#define STAP_RETURN TVM_C_RETURN_{}\n", block.result.type);
  std::string after = "#undef STAP_RETURN\n";
  std::string members = member(block.result, "");
  for (const Variable& argument : block.arguments) {
    before += fmt::format("#define STAP_ARG_{0} (THIS->{1}{0})\n", argument.name, prefix);
    after += fmt::format("#undef STAP_ARG_{}\n", argument.name);
    members += member(argument, prefix);
  }
  const bool catches = block.code.find("CATCH_DEREF_FAULT") != std::string::npos;
  return fmt::format(
      "\n{}static void script_c_{}(struct tvm_c_call *tvm_c_call)\n{{\n"
      "\tstruct {{\n{}\t}} *THIS __maybe_unused = tvm_c_call->slots;\n\n"
      "{}{}out: __maybe_unused;\n}}\n{}",
      before, number, members, statements(block), catches ? "" : "\tCATCH_DEREF_FAULT();\n", after);
}

// The options -DNAME=VALUE.
std::string definitions(const Settings& settings) {
  std::string text;
  for (const auto& [key, value] : settings) {
    if (!key.starts_with("D:") || c_word(key.substr(2)) != key.substr(2)) continue;
    text += fmt::format("#define {} {}\n", key.substr(2), value.empty() ? "1" : value);
  }
  return text;
}

}  // namespace

std::string embedded_c(const Listing& listing) {
  const tvm_image& image = listing.image();
  Settings settings;
  bool has_c = false;
  for (const tvm_setting& setting : std::span(image.settings, image.setting_count)) {
    settings[listing.text(setting.key)] = listing.text(setting.value);
    has_c = has_c || tvm_is_embedded_c(&image, &setting);
  }
  if (!has_c) return {};
  if (!settings.contains("option:guru")) {
    throw target::Error("the program has embedded C, but was not compiled in guru mode",
                        "compile the script again with -g");
  }

  std::string text = fmt::format("{}#include \"kvm-module/native/script_c.h\"\n\n{}\n",
                                 definitions(settings), settings[TVM_C_SETTING "top"]);
  std::string table;
  std::size_t count = 0;
  std::size_t slots = 1;
  for (;; ++count) {
    const auto found = settings.find(fmt::format(TVM_C_SETTING "{}", count));
    if (found == settings.end()) break;
    const Block block = parse_block(found->second);
    slots = std::max(slots, 1 + block.arguments.size());
    text += block_function(block, count);
    table += fmt::format("\tscript_c_{},\n", count);
  }
  return text + fmt::format(
                    "\nstatic tvm_c_block_fn *const script_c_blocks[] = {{\n{}}};\n\n"
                    "static const struct tvm_embedded script_c = {{\n"
                    "\tscript_c_blocks, {}, {}, MAXSTRINGLEN\n}};\n",
                    table, count, slots);
}

}  // namespace tapvm::native
