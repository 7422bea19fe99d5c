// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/ir/lower/body.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "compiler/ir/analysis/flow.hpp"

namespace tapvm::ir {
namespace {

// Some intrinsics fail only when the budget is spent, or on a table that sema has not made.
bool can_raise(std::uint32_t intrinsic) {
  constexpr std::array kOnlySpending{TVM_INTRINSIC_strpos, TVM_INTRINSIC_replace,
                                     TVM_INTRINSIC_name_of, TVM_INTRINSIC_value_of,
                                     TVM_INTRINSIC_flag_names};
  return (tvm_intrinsics[intrinsic].flags & TVM_FX_FAILS) != 0 &&
         std::ranges::find(kOnlySpending, intrinsic) == kOnlySpending.end();
}

}  // namespace

void BodyLowering::lower(const Body& body, std::uint32_t arity) {
  for (const Local& local : body.locals) {
    const Operand variable = function_.new_register(local.type == Type::kString);
    initialized_.push_back(variable.id() < arity ? 1 : 0);
    if (variable.id() < arity) function_.parameters.push_back(variable);
  }
  std::stable_partition(function_.parameters.begin(), function_.parameters.end(),
                        [](Operand parameter) { return !parameter.is_string(); });
  top_level(body.code);
  leave({});
  remove_unreachable(function_);
}

// A local is cleared just before the outermost statement that first names it. That is outside all
// loops and ahead of every use, yet late enough for the locals of a long handler to share slots.
void BodyLowering::top_level(const Stmt& outer) {
  if (outer.kind == StmtKind::kBlock) {
    for (const Stmt& inner : outer.body) top_level(inner);
    return;
  }
  clear_new_locals(outer);
  statement(outer);
}

void BodyLowering::clear_new_locals(const Stmt& statement) {
  std::vector<const Stmt*> statements{&statement};
  std::vector<const Expr*> exprs;
  while (!statements.empty()) {
    const Stmt& next = *statements.back();
    statements.pop_back();
    for (const Stmt& inner : next.body) statements.push_back(&inner);
    for (const Expr& expr : next.expressions) exprs.push_back(&expr);
    while (!exprs.empty()) {
      const Expr& expr = *exprs.back();
      exprs.pop_back();
      for (const Expr& operand : expr.operands) exprs.push_back(&operand);
      if (is_local(expr) && std::exchange(initialized_[expr.index], 1) == 0) {
        function_.code.push_back(make_move(local_of(expr), zero(expr.type == Type::kString)));
      }
    }
  }
}

void BodyLowering::emit(Opcode opcode, Operands operands, Location location, bool raises) {
  function_.code.push_back(
      {opcode, std::move(operands), location, raises, raises ? guard_ : kNoLabel});
}

// Emits an instruction, into a new register if it has a result.
Operand BodyLowering::compute(Opcode opcode, Operands inputs, Location location, bool raises) {
  const char first = describe(opcode).operands[0];
  Operand result;
  if (first == 'D' || first == 'T') {
    result = function_.new_register(first == 'T');
    inputs.insert(inputs.begin(), result);
  }
  emit(opcode, std::move(inputs), location, raises);
  return result;
}

Operand BodyLowering::intrinsic(std::uint32_t which, Operands arguments, Location location) {
  const tvm_intrinsic_info& info = tvm_intrinsics[which];
  const char result = info.result[0];
  const Opcode opcode = result == 'i' ? TVM_INTR_I : result == 's' ? TVM_INTR_S : TVM_INTR;
  arguments.insert(arguments.begin(), selector(which));
  return compute(opcode, std::move(arguments), location, can_raise(which));
}

void BodyLowering::jump_if(Opcode test, Operand left, Operand right, Label label,
                           Location location) {
  emit(test, {left, right, selector(label)}, location);
}

Operand BodyLowering::copy(Operand value) {
  return compute(value.is_string() ? TVM_MOVE_S : TVM_MOVE, {value});
}

Operand BodyLowering::zero(bool is_string) {
  return is_string ? shared_.module.strings.constant("") : number(0);
}

BodyLowering::Operands BodyLowering::joined(Operands head, const Operands& tail) {
  head.insert(head.end(), tail.begin(), tail.end());
  return head;
}

}  // namespace tapvm::ir
