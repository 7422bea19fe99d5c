// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/user/riscv.h"

#include "compiler/target/code/branches.hpp"
#include "compiler/target/stacks/cursor.hpp"

namespace tapvm::target {
namespace {

/// `before` is the instruction before, with which auipc and jalr make one jump to a known place.
void add_riscv(std::uint32_t word, std::uint32_t before, Address address, BranchList& list) {
  const tvm_riscv_instruction found = tvm_riscv_decode(word);
  const Address target = address + found.distance;
  if (found.flow == TVM_RISCV_GOES_ON) {
    const bool is_padding = word == 0x0001 || word == 0x0013;
    if (!is_padding) list.pass(tvm_riscv_is_trap(word));
    if (tvm_riscv_is_reserving(word)) list.set_exclusive((word & 1U << 27) == 0);
  } else if (found.link != 0) {
    list.pass(true);
  } else if (found.flow == TVM_RISCV_BRANCHES) {
    list.add({.address = address, .target = target, .untaken = address + found.size}, true);
  } else if (found.flow == TVM_RISCV_JUMPS) {
    list.add({.address = address, .target = target}, false);
  } else if ((before & 0xfff) == (found.base << 7 | 0x17)) {
    list.add({.address = address, .target = target - 4 + Cursor::extended(before & ~0xfffU, 32)},
             false);
  } else {
    const bool returns = found.base == TVM_RISCV_RA && found.distance == 0;
    list.add({.kind = returns ? Branch::kReturn : Branch::kIndirectJump, .address = address},
             false);
  }
}

}  // namespace

Branches riscv_branches(std::string_view code, Address start) {
  BranchList list(code, start);
  std::uint32_t before = 0;
  for (std::size_t at = 0; at < code.size();) {
    const unsigned size = tvm_riscv_size(static_cast<std::uint8_t>(code[at]));
    if (size > code.size() - at) return std::nullopt;
    const auto word = static_cast<std::uint32_t>(Cursor(code.substr(at), 0).fixed(size));
    add_riscv(word, before, start + at, list);
    before = word;
    at += size;
  }
  return std::move(list).finish();
}

}  // namespace tapvm::target
