// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <bitset>
#include <cstdint>
#include <string_view>
#include <vector>

#include "compiler/diagnostics/source.hpp"

namespace tapvm::regex {

using ByteSet = std::bitset<256>;

inline constexpr unsigned kUnbounded = ~0U;

struct Term {
  enum class Kind : std::uint8_t { kBytes, kSequence, kChoice, kRepeat, kGroup, kStart, kEnd };

  Kind kind = Kind::kSequence;
  std::vector<Term> parts{};  // Just one for kRepeat and kGroup.
  ByteSet bytes{};
  unsigned least = 0;  // Of a kRepeat.
  unsigned most = 0;
  unsigned group = 0;
};

struct Pattern {
  Term whole;  // Group 0.
  unsigned group_count = 0;
};

// POSIX extended syntax, except that a backslash also escapes inside brackets.
Pattern parse(std::string_view text, Location location);

}  // namespace tapvm::regex
