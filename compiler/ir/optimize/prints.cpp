// SPDX-License-Identifier: GPL-2.0-or-later
#include <algorithm>
#include <string>

#include "compiler/ir/optimize/passes.hpp"

namespace tapvm::ir {
namespace {

constexpr std::size_t kLongestFormat = 512;
// Each string argument holds a whole slot of the frame until it is printed.
constexpr std::ptrdiff_t kMostArguments = 16;

bool can_print_after(const Instruction& print, const Instruction& other) {
  const bool spends_budget = other.is_intrinsic()
                                 ? (tvm_intrinsics[other.subject()].flags & TVM_FX_FAILS) != 0
                                 : (describe(other.opcode).flags & TVM_OP_FAILS) != 0;
  if (!other.is_pure() || spends_budget) return false;
  return std::find(print.operands.begin(), print.operands.end(), other.result()) ==
         print.operands.end();
}

bool merge(Instruction& first, Instruction& second, StringPool& strings) {
  const std::string_view head = strings[first.subject()];
  const std::string_view tail = strings[second.subject()];
  if (head.size() + tail.size() > kLongestFormat ||
      std::ssize(first.operands) + std::ssize(second.operands) - 2 > kMostArguments) {
    return false;
  }
  second.operands.front() = selector(strings.intern(std::string(head).append(tail)));
  second.operands.insert(second.operands.begin() + 1, first.operands.begin() + 1,
                         first.operands.end());
  first = {};
  return true;
}

}  // namespace

bool merge_prints(Function& function, StringPool& strings) {
  bool changed = false;
  Instruction* pending = nullptr;
  for (Instruction& instruction : function.code) {
    if (instruction.opcode == TVM_PRINT && !instruction.raises && !instruction.meaning) {
      if (pending != nullptr) changed |= merge(*pending, instruction, strings);
      pending = &instruction;
    } else if (pending != nullptr && !can_print_after(*pending, instruction)) {
      pending = nullptr;
    }
  }
  if (changed) tidy(function);
  return changed;
}

}  // namespace tapvm::ir
