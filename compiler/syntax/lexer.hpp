// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compiler/syntax/token.hpp"

namespace tapvm {

// What `$1`, `@1` and `$#` stand for.
struct ScriptArguments {
  explicit ScriptArguments(std::vector<std::string> given = {})
      : values(std::move(given)), count(std::to_string(values.size())) {}

  std::vector<std::string> values;
  std::string count;
};

// The tokens of a file, with arguments put in, ending in kEnd. They are views of `text` and of
// `arguments`.
Tokens tokenize(FileId file, std::string_view text, const ScriptArguments& arguments);

}  // namespace tapvm
