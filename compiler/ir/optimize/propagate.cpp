// SPDX-License-Identifier: GPL-2.0-or-later
#include <array>
#include <utility>

#include "bytecode/isa/arithmetic.h"
#include "compiler/ir/analysis/definitions.hpp"
#include "compiler/ir/optimize/fold.hpp"
#include "compiler/ir/optimize/passes.hpp"

namespace tapvm::ir {
namespace {

bool is_fixed_during_hit(std::uint32_t intrinsic) {
  return intrinsic == TVM_INTRINSIC_pid || intrinsic == TVM_INTRINSIC_tid ||
         intrinsic == TVM_INTRINSIC_execname || intrinsic == TVM_INTRINSIC_target;
}

class Propagation {
 public:
  Propagation(Function& function, StringPool& strings)
      : function_(function), strings_(strings), definitions_(function) {}

  bool run() {
    for (int position = 0; position < function_.size(); ++position) {
      Instruction& instruction = function_.code[position];
      if (definitions_.arrive(position)) {
        improve(instruction);
      } else {
        instruction = {};
        changed_ = true;
      }
      definitions_.leave();
    }
    tidy(function_);
    return changed_;
  }

 private:
  void improve(Instruction& instruction) {
    for (Operand& input : instruction.inputs()) look_through_copy(input);
    changed_ |= fold(instruction, strings_);
    if (absorb_comparison(instruction) || absorb_addition(instruction) ||
        reuse_intrinsic(instruction)) {
      changed_ = true;
      fold(instruction, strings_);
    }
  }

  void look_through_copy(Operand& input) {
    const Instruction* source = definitions_.current_source(input);
    if (source == nullptr || !source->is_move()) return;
    input = source->operands[1];
    changed_ = true;
  }

  // A test of a comparison's result against 0 becomes the comparison, or its opposite.
  bool absorb_comparison(Instruction& instruction) {
    const Opcode outer = test_of_comparison(instruction.opcode).value_or(instruction.opcode);
    if ((outer != TVM_JEQ && outer != TVM_JNE) || instruction.inputs()[1] != number(0))
      return false;
    const Instruction* source = definitions_.current_source(instruction.inputs()[0]);
    if (source == nullptr) return false;
    const std::optional<Opcode> inner = test_of_comparison(source->opcode);
    if (!inner) return false;

    const Opcode test = outer == TVM_JNE ? *inner : negate_branch(*inner);
    const Operand left = source->operands[1];
    const Operand right = source->operands[2];
    if (instruction.is_branch()) {
      instruction = {test, {left, right, instruction.operands.back()}, instruction.location};
    } else {
      instruction = make_comparison(instruction.result(), test, left, right);
    }
    return true;
  }

  // (x + 8) + 16, as nested members give, becomes x + 24.
  bool absorb_addition(Instruction& instruction) {
    const auto adds_constant = [](const Instruction* candidate) {
      return candidate != nullptr && candidate->opcode == TVM_ADD &&
             candidate->operands[2].is_number();
    };
    if (!adds_constant(&instruction)) return false;
    const Instruction* source = definitions_.current_source(instruction.operands[1]);
    if (!adds_constant(source)) return false;
    instruction.operands[1] = source->operands[1];
    instruction.operands[2].value =
        tvm_add(instruction.operands[2].value, source->operands[2].value);
    return true;
  }

  bool reuse_intrinsic(Instruction& instruction) {
    if (!instruction.is_intrinsic() || !is_fixed_during_hit(instruction.subject())) return false;
    Operand& holder = holders_[instruction.subject()];
    const Instruction* source = definitions_.source(holder);
    if (source == nullptr || !source->is_intrinsic() ||
        source->subject() != instruction.subject()) {
      holder = instruction.result();
      return false;
    }
    instruction = make_move(instruction.result(), holder);
    return true;
  }

  Function& function_;
  StringPool& strings_;
  Definitions definitions_;
  std::array<Operand, TVM_INTRINSIC_COUNT> holders_{};  // Where each result was last put.
  bool changed_ = false;
};

}  // namespace

bool propagate(Function& function, StringPool& strings) {
  return Propagation(function, strings).run();
}

}  // namespace tapvm::ir
