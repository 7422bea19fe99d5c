// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// What kind of ARM instruction a word is.

#include <cstdint>

#include "compiler/target/stacks/unwind_rules.hpp"

namespace tapvm::target {

/// The condition, in the top four bits, of one that has none.
inline constexpr std::uint32_t kArmAlways = 0xe;

inline bool is_arm_call(std::uint32_t word) {
  return (word & 0x0f000000) == 0x0b000000 || word >> 25 == 0x7d ||
         (word & 0x0ffffff0) == 0x012fff30;
}

/// The register that an arithmetic instruction or a load of one word sets, or 0.
inline unsigned arm_destination(std::uint32_t word) {
  const bool is_arithmetic =
      (word & 0x0c000000) == 0 && (word & 0x01800000) != 0x01000000 && (word & 0x02000090) != 0x90;
  const bool is_load = (word & 0x0c100000) == 0x04100000 && (word & 0x02000010) != 0x02000010;
  return is_arithmetic || is_load ? word >> 12 & 15 : 0;
}

inline bool is_arm_jump(std::uint32_t word) {
  return (word & 0x0f000000) == 0x0a000000 || (word & 0x0ffffff0) == 0x012fff10 ||
         (word & 0x0e108000) == 0x08108000 || arm_destination(word) == kArmPc;
}

}  // namespace tapvm::target
