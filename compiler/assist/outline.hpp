// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The declarations of a file, found without parsing it, so that it may be half written.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/syntax/token.hpp"

namespace tapvm::assist {

struct Declared {
  enum class Kind : std::uint8_t { kProbe, kAlias, kFunction, kGlobal, kMacro };

  Kind kind = Kind::kProbe;
  std::string name{};  // Empty for a probe. A macro's has its `@`.
  std::string signature{};
  std::string description{};  // From the comment right above.
  bool is_private = false;
  // Offsets in the file. It ends where the next declaration starts.
  std::size_t start = 0;
  std::size_t name_offset = 0;
  std::size_t end = 0;
};

// Without the final kEnd. They stop before a comment or embedded C that is never closed.
Tokens tokens_of(std::string_view text);

std::vector<Declared> outline(std::string_view text);

}  // namespace tapvm::assist
