// SPDX-License-Identifier: GPL-2.0-or-later
#include <utility>

#include "bytecode/isa/arithmetic.h"
#include "compiler/ir/analysis/definitions.hpp"
#include "compiler/ir/optimize/fold.hpp"
#include "compiler/ir/optimize/passes.hpp"
#include "compiler/ir/optimize/repeats.hpp"

namespace tapvm::ir {
namespace {

class Propagation {
 public:
  Propagation(Function& function, StringPool& strings, const EffectTable& effects)
      : function_(function),
        strings_(strings),
        definitions_(function),
        repeats_(function, definitions_, effects) {}

  bool run() {
    for (int position = 0; position < function_.size(); ++position) {
      Instruction& instruction = function_.code[position];
      if (definitions_.arrive(position)) {
        improve(instruction, position);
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
  void improve(Instruction& instruction, int position) {
    for (Operand& input : instruction.inputs()) look_through_copy(input);
    changed_ |= fold(instruction, strings_);
    if (absorb_comparison(instruction) || absorb_addition(instruction)) {
      changed_ = true;
      fold(instruction, strings_);
    }
    if (repeats_.visit(instruction, position)) {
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

  Function& function_;
  StringPool& strings_;
  Definitions definitions_;
  Repeats repeats_;
  bool changed_ = false;
};

}  // namespace

bool propagate(Function& function, StringPool& strings, const EffectTable& effects) {
  return Propagation(function, strings, effects).run();
}

}  // namespace tapvm::ir
