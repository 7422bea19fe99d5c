// SPDX-License-Identifier: GPL-2.0-or-later
// Finds the functions of stripped ARM and Thumb code, by the push that their unwind rule undoes.
#include <algorithm>

#include "compiler/target/stacks/cursor.hpp"
#include "compiler/target/stacks/thumb_code.hpp"
#include "compiler/target/stacks/unwind_rules.hpp"

namespace tapvm::target {
namespace {

/// r4 to r11, and lr. A push may add others, only to align the stack.
constexpr unsigned kKeptRegisters = 0x4ff0;
constexpr unsigned kLowKeptRegisters = 0x40f0;

/// The kept registers that a function's first use of the stack saves; 0 if that is no such push.
unsigned first_pushed(const UnwindRule& rule) {
  unsigned registers = 0;
  bool is_first = false;
  for (unsigned number = 0; number < kArmPc; ++number) {
    const Recovery& saved = rule.registers[number];
    if ((kKeptRegisters >> number & 1) == 0 || saved.how != Recovery::kAt) continue;
    registers |= 1U << number;
    is_first |=
        saved.base == rule.frame.base && saved.offset == std::int64_t{rule.frame.offset} - 4;
  }
  return is_first ? registers : 0;
}

bool is_arm_push(Cursor in, unsigned registers) {
  const std::uint64_t word = in.fixed(4);
  if (word >> 16 == 0xe92d) return (word & kKeptRegisters) == registers;
  return (word & 0xffff0fff) == 0xe52d0004 && 1U << (word >> 12 & 15) == registers;
}

bool is_thumb_push(Cursor in, unsigned registers) {
  const std::uint64_t first = in.fixed(2);
  if (first == 0xe92d) return (in.fixed(2) & kKeptRegisters) == registers;
  // Where only narrow instructions are used, the high registers follow in a second push.
  return (first & 0xfe00) == 0xb400 && (registers & kLowKeptRegisters) != 0 &&
         ((first & 0xf0) | (first & 0x100) << 6) == (registers & kLowKeptRegisters);
}

std::vector<std::size_t> arm_pushes(std::string_view code, Address start, unsigned registers) {
  std::vector<std::size_t> places;
  for (std::size_t at = -start % 4; at + 4 <= code.size(); at += 4) {
    if (is_arm_push(Cursor(code.substr(at)), registers)) places.push_back(at);
  }
  return places;
}

std::vector<std::size_t> thumb_pushes(std::string_view code, unsigned registers) {
  std::vector<std::size_t> places;
  for (std::size_t at = 0; at + 2 <= code.size(); at += 2) {
    const bool may_be_second_half = at != 0 && Cursor(code.substr(at - 2)).fixed(2) >= 0xe800;
    if (!may_be_second_half && is_thumb_push(Cursor(code.substr(at)), registers)) {
      places.push_back(at);
    }
  }
  return places;
}

}  // namespace

void follow_unnamed_code(std::string_view code, Address start, const UnwindRule& at_calls,
                         UnwindRules& rules) {
  const unsigned registers = first_pushed(at_calls);
  if (registers == 0) return;
  std::vector<std::size_t> starts = arm_pushes(code, start, registers);
  const auto follow = starts.empty() ? follow_thumb_code : follow_arm_code;
  if (starts.empty()) starts = thumb_pushes(code, registers);
  starts.push_back(code.size());
  for (std::size_t i = 0; i + 1 < starts.size(); ++i) {
    follow(code.substr(starts[i], starts[i + 1] - starts[i]), start + starts[i], at_calls, rules);
  }
}

}  // namespace tapvm::target
