// SPDX-License-Identifier: GPL-2.0-or-later
// ARM code has constants and the tables of switches among its instructions.
#include <bit>
#include <utility>

#include "bytecode/user/steppable.h"
#include "compiler/target/code/branches.hpp"
#include "compiler/target/stacks/arm_words.hpp"

namespace tapvm::target {
namespace {

constexpr std::uint32_t kAnyCondition = 0x0fffffff;

/// An adr does not say how much data it points to, unless an ldrd or an ldm follows.
bool is_unbounded(std::string_view code) {
  const bool is_adr = (tvm_word_at(code.data()) & 0x0f000000) == 0x02000000;
  const std::uint32_t next = code.size() >= 8 ? tvm_word_at(&code[4]) : 0;
  const bool loads_two = (next & 0x0ff00fff) == 0x01c000d0 ||
                         ((next & 0x0ff00000) == 0x08900000 && std::popcount(next & 0xffff) == 2);
  return is_adr && !loads_two;
}

/// Which words instructions read. Those found already are not taken for instructions. Nothing if
/// that cannot be told.
std::optional<std::vector<bool>> find_constants(std::string_view code) {
  std::vector<bool> is_data(code.size() / 4);
  for (std::size_t index = 0; index < is_data.size(); ++index) {
    std::int32_t distance = 0;
    const std::uint32_t size =
        is_data[index] ? 0 : tvm_arm_reads_constant(tvm_word_at(&code[index * 4]), &distance);
    for (std::uint32_t at = 0; at < size; at += 4) {
      const std::size_t constant = (index * 4 + distance + at) / 4;
      if (constant >= is_data.size()) continue;
      if (is_unbounded(code.substr(index * 4))) return std::nullopt;
      is_data[constant] = true;
    }
  }
  return is_data;
}

/// Nothing if the word is none of the usual ways to return.
std::optional<Branch> arm_return(std::uint32_t word) {
  constexpr std::uint16_t kPc = 1U << kArmPc;
  constexpr std::uint16_t kNotPopped = 1U << kArmSp | 1U << kArmLr;
  // bx lr; mov pc, lr; add pc, lr, #0
  if (word == 0x012fff1e || word == 0x01a0f00e || word == 0x028ef000) {
    return Branch{.kind = Branch::kReturn};
  }
  if (word >> 12 == 0x049df) {  // ldr pc, [sp], #N
    return Branch{.kind = Branch::kReturn, .pops = kPc, .rise = word & 0xfff};
  }
  const auto pops = static_cast<std::uint16_t>(word);
  if (word >> 16 != 0x08bd || (pops & (kPc | kNotPopped)) != kPc) return std::nullopt;
  return Branch{.kind = Branch::kReturn, .pops = pops, .rise = 4U * std::popcount(pops)};
}

/// add pc, Rn, Rm; ldr pc, [pc, Rm]
bool is_arm_switch(std::uint32_t word) {
  return (word & 0x0ff0f010) == 0x0080f000 || (word & 0x0ffff010) == 0x079ff000;
}

/// bx Rm; mov pc, Rm; ldr pc, [...]; sub pc, Rn, #N
bool is_arm_indirect_jump(std::uint32_t word) {
  return word >> 4 == 0x012fff1 || word >> 4 == 0x01a0f00 || (word & 0x0c50f000) == 0x0410f000 ||
         (word & 0x0ff0f000) == 0x0240f000;
}

/// Returns false for a jump of no known kind.
bool add_arm_jump(std::uint32_t whole, Address address, BranchList& list) {
  const std::uint32_t word = whole & kAnyCondition;
  const bool is_conditional = whole >> 28 != kArmAlways;
  if (std::optional<Branch> leaving = arm_return(word)) {
    leaving->address = address;
    list.add(*leaving, is_conditional);
  } else if (word >> 24 == 0x0a) {
    const Address target = address + 8 + (static_cast<std::int32_t>(word << 8) >> 6);
    list.add({.address = address, .target = target}, is_conditional);
  } else if (is_arm_switch(word)) {
    list.pass(!is_conditional);
  } else if (is_arm_indirect_jump(word)) {
    list.add({.kind = Branch::kIndirectJump, .address = address}, is_conditional);
  } else {
    return false;
  }
  return true;
}

/// No-ops, and the offsets or addresses in the table of a switch.
bool is_arm_padding(std::uint32_t word, const Range& code) {
  return word == 0xe320f000 || word == 0xe1a00000 || word >> 24 == 0 || code.contains(word);
}

}  // namespace

Branches arm_branches(std::string_view code, Address start) {
  constexpr std::uint32_t kLinkByHand = 0x01a0e00f;  // mov lr, pc
  const std::optional<std::vector<bool>> constants = find_constants(code);
  if (!constants) return std::nullopt;
  const std::vector<bool>& is_data = *constants;
  BranchList list(code, start);
  std::uint32_t previous = 0;
  for (std::size_t index = 0; index < is_data.size(); ++index) {
    const std::uint32_t word = tvm_word_at(&code[index * 4]);
    if (is_data[index] || is_arm_padding(word, list.range())) continue;
    const bool is_linked = (std::exchange(previous, word) & kAnyCondition) == kLinkByHand;
    if (is_arm_call(word) || is_linked) {
      list.pass(true);
    } else if (word >> 28 <= kArmAlways && is_arm_jump(word)) {
      if (!add_arm_jump(word, start + index * 4, list)) return std::nullopt;
    } else {
      list.pass((word & 0xfff000f0) == 0xe7f000f0);  // udf
      if ((word & 0x0f800ff0) == 0x01800f90) list.set_exclusive((word & 1U << 20) != 0);
    }
  }
  return std::move(list).finish();
}

}  // namespace tapvm::target
