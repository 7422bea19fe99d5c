// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/assist/manual.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "compiler/diagnostics/text.hpp"
#include "compiler/sema/names/print_calls.hpp"
#include "compiler/sema/names/record_calls.hpp"
#include "compiler/syntax/expression_parser.hpp"

namespace tapvm::assist {
namespace {

std::string wrapped(std::string_view text) {
  constexpr std::size_t kWidth = 76;
  std::string lines;
  while (!text.empty()) {
    const std::size_t last_space = text.size() <= kWidth ? text.size() : text.rfind(' ', kWidth);
    const std::size_t end = std::min(last_space, text.size());
    lines += fmt::format("    {}\n", text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

// They have no file, as the compiler makes their code.
LibraryFile parts_of_the_language() {
  LibraryFile file{.path = {}, .text = {}, .is_builtin = true};
  const auto add = [&](const std::vector<std::string>& names, const char* description) {
    for (const std::string& name : names) {
      file.names.push_back(
          {Declared::Kind::kFunction, name, fmt::format("function {}(...)", name), description});
    }
  };
  add(print_function_names(),
      "Prints or formats its arguments: see \"Printing\" in doc/language.md.");
  add(record_function_names(), "Prints a record with named fields: see doc/output.md.");
  for (const std::string& name : ExpressionParser::operator_names()) {
    file.names.push_back({Declared::Kind::kMacro, name, name + "(...)",
                          "An operator of the language: see doc/language.md, or for those that "
                          "read the traced code doc/probes.md."});
  }
  return file;
}

}  // namespace

std::vector<LibraryFile> read_manual(std::vector<IncludedFile> included) {
  std::vector<LibraryFile> files;
  files.reserve(included.size() + commented_tapset().size() + 1);
  for (IncludedFile& file : included) files.push_back({std::move(file.path), std::move(file.text)});
  for (const PackedFile& file : commented_tapset())
    files.push_back({std::string(file.path), file.text(), true});
  for (LibraryFile& file : files) {
    file.names = outline(file.text);
    std::erase_if(file.names, [&](const Declared& each) {
      const bool is_macro = each.kind == Declared::Kind::kMacro;
      return each.name.empty() || each.is_private || each.name[is_macro ? 1 : 0] == '_' ||
             is_macro != file.path.ends_with(".stpm");
    });
  }
  files.push_back(parts_of_the_language());
  return files;
}

std::string describe(const std::vector<LibraryFile>& manual, const std::string& pattern) {
  std::vector<const Declared*> named;
  std::vector<const Declared*> mentioning;
  std::vector<std::string> names;
  for (const LibraryFile& file : manual) {
    for (const Declared& each : file.names) {
      names.push_back(each.name);
      if (wildcard_match(pattern, each.name)) named.push_back(&each);
      if (strcasestr((each.name + ' ' + each.description).c_str(), pattern.c_str()) != nullptr) {
        mentioning.push_back(&each);
      }
    }
  }
  if (named.empty()) named = std::move(mentioning);
  if (named.empty()) {
    throw CompileError(
        fmt::format("nothing in the library is called {}, or mentions it", quote(pattern)))
        .hint(suggest(pattern, names))
        .hint("tapvm -L shows a probe point and its variables, and searches for a bare name");
  }
  std::ranges::stable_sort(named, {}, &Declared::name);
  std::string text;
  for (const Declared* each : named) text += each->signature + '\n' + wrapped(each->description);
  return text;
}

}  // namespace tapvm::assist
