// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/assist/look_ups.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/paths.hpp"
#include "compiler/probes/values/c_types.hpp"
#include "compiler/probes/values/globals.hpp"
#include "compiler/target/files/file.hpp"

namespace tapvm::assist {

SearchReach search_reach(target::Target& target) {
  const auto loaded_modules = [&target] {
    std::vector<std::string> names;
    if (!target.is_running()) return names;
    target::each_line("/proc/modules", [&](std::string_view line) {
      names.emplace_back(line.substr(0, line.find(' ')));
      return true;
    });
    std::erase(names, "tapvm");
    return names;
  };
  return {loaded_modules,
          !target.options().command.empty() || target.options().targets.size() != 0};
}

bool names_a_type(const std::string& text) {
  const std::vector<std::string> words = base::split_at(text, ' ');
  return words.size() > 1 && (words[0] == "struct" || words[0] == "union" || words[0] == "enum" ||
                              words[0] == "typedef");
}

std::string list_named_type(target::Target& target, const std::string& text) {
  // Listings show pointers, and those get copied.
  std::string bare = text;
  std::ranges::replace(bare, '*', ' ');
  std::vector<std::string> words = base::split_at(bare, ' ');
  std::erase(words, "const");
  if (words.size() < 2 || words.size() > 3) {
    throw CompileError(fmt::format("'{}' does not name one type", text))
        .hint("write 'struct NAME', and then perhaps a module or the path of a program");
  }
  const std::string name = words[0] == "typedef" ? words[1] : words[0] + ' ' + words[1];
  return probes::list_type(
      probes::Globals(target, nullptr, nullptr).type(name, words.size() == 3 ? words[2] : ""));
}

}  // namespace tapvm::assist
