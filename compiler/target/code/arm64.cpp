// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/format/image.h"
#include "compiler/target/code/branches.hpp"
#include "compiler/target/stacks/cursor.hpp"

namespace tapvm::target {
namespace {

/// The distance, in bytes, that a field of an instruction holds.
Address arm64_distance(std::uint32_t word, unsigned shift, unsigned bits) {
  return Cursor::extended(word >> shift, bits) * 4;
}

/// Go keeps constants after a function's code.
void mark_arm64_constant(std::uint32_t word, std::size_t index, std::vector<bool>& is_data) {
  if ((word & 0x3b000000) != 0x18000000) return;
  const bool is_vector = (word & 1U << 26) != 0;
  const unsigned words = is_vector ? 1U << (word >> 30) : 1U << (word >> 30 & 1);
  for (unsigned i = 0; i < words; ++i) {
    const std::size_t constant = (index * 4 + arm64_distance(word, 5, 19)) / 4 + i;
    if (constant < is_data.size()) is_data[constant] = true;
  }
}

/// bl, blr, brk, udf and Go's own undefined instruction
bool arm64_stops(std::uint32_t word) {
  return word >> 26 == 0x25 || (word & 0xfefff000) == 0xd63f0000 || word >> 21 == 0x6a1 ||
         word >> 16 == 0 || word == 0xbea71700;
}

void add_arm64(std::uint32_t word, Address address, BranchList& list) {
  constexpr std::uint32_t kNop = 0xd503201f;
  constexpr std::uint32_t kReturn = 0xd65f03c0;
  const bool tests_bit = (word & 0x7e000000) == 0x36000000;
  if (word >> 26 == 0x05) {
    list.add({.address = address, .target = address + arm64_distance(word, 0, 26)}, false);
  } else if (tests_bit || word >> 24 == 0x54 || (word & 0x7e000000) == 0x34000000) {
    const Address target = address + arm64_distance(word, 5, tests_bit ? 14 : 19);
    list.add({.address = address, .target = target, .untaken = address + 4}, true);
  } else if (word == kReturn) {
    list.add({.kind = Branch::kReturn, .address = address}, false);
  } else if ((word & 0xfe9f0000) == 0xd61f0000 && !arm64_stops(word)) {
    // br, and ret by another register. The kernel cannot step those that authenticate.
    const bool is_plain = (word & 0x0100fc1f) == 0;
    list.add({.kind = Branch::kIndirectJump, .address = address, .takes_breakpoint = is_plain},
             false);
  } else if (word != kNop) {
    list.pass(arm64_stops(word));
    if ((word & 0x3f800000) == 0x08000000) list.set_exclusive((word & 1U << 22) != 0);
  }
}

}  // namespace

Branches arm64_branches(std::string_view code, Address start) {
  BranchList list(code, start);
  std::vector<bool> is_data(code.size() / 4);
  for (std::size_t index = 0; index < is_data.size(); ++index) {
    if (is_data[index]) continue;
    const std::uint32_t word = tvm_word_at(&code[index * 4]);
    mark_arm64_constant(word, index, is_data);
    add_arm64(word, start + index * 4, list);
  }
  return std::move(list).finish();
}

}  // namespace tapvm::target
