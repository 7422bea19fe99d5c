// SPDX-License-Identifier: GPL-2.0-or-later
#include <algorithm>

#include "compiler/ir/optimize/passes.hpp"

namespace tapvm::ir {
namespace {

bool is_arithmetic(const Instruction& instruction) {
  return instruction.opcode >= TVM_ADD && instruction.opcode <= TVM_LE && !instruction.raises;
}

bool reads(const Instruction& instruction, Operand value) {
  return std::ranges::find(instruction.inputs(), value) != instruction.inputs().end();
}

}  // namespace

void compute_in_place(Function& function) {
  std::vector<int> mentions(function.register_count);
  for (const Instruction& instruction : function.code) {
    for (const Operand operand : instruction.operands) {
      if (operand.is_register()) ++mentions[operand.id()];
    }
  }
  for (int position = function.size() - 1; position > 0; --position) {
    Instruction& first = function.code[position - 1];
    Instruction& second = function.code[position];
    if (!is_arithmetic(first) || !is_arithmetic(second)) continue;
    const Operand temporary = first.result();
    const Operand variable = second.result();
    if (mentions[temporary.id()] != 2 || !reads(second, temporary) || !reads(first, variable) ||
        reads(second, variable)) {
      continue;
    }
    first.operands.front() = variable;
    std::ranges::replace(second.inputs(), temporary, variable);
  }
}

}  // namespace tapvm::ir
