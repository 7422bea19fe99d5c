// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// What is being written at a place in a script, which need not parse.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace tapvm::editor {

struct Caret {
  enum class Wants : std::uint8_t {
    kNothing,
    kDeclaration,
    kPoint,     // A component of a probe point.
    kArgument,  // The inside of a component's string.
    kName,      // A variable, function, operator or macro.
    kMember,
  };

  Wants wants = Wants::kNothing;
  std::size_t start = 0;  // Of the word, as far as it has been written.
  // For kPoint and kArgument: the components before, as in `process(string).`.
  std::string form{};
  std::string component{};                         // For kArgument: whose string it is,
  std::map<std::string, std::string> arguments{};  // and those of the components before.
  std::string points{};  // In a handler: its probe points, as they are written.
  // For kMember: statements, of which the last two are the value before `->` and its address.
  std::string statements{};
  std::size_t declaration = 0;  // Where the one starts that holds the caret.
  std::size_t locals_start = 0;
};

Caret caret_at(std::string_view script, std::size_t offset);

}  // namespace tapvm::editor
