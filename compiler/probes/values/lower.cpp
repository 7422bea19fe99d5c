// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/values/lower.hpp"

#include <utility>

#include "bytecode/isa/arithmetic.h"
#include "compiler/syntax/build.hpp"

namespace tapvm::probes {
namespace {

using Operation = target::Expression::Op;

Op binary_operator(Operation operation) {
  switch (operation) {
    case Operation::Add:
      return Op::kAdd;
    case Operation::Subtract:
      return Op::kSubtract;
    case Operation::Multiply:
      return Op::kMultiply;
    case Operation::Divide:
      return Op::kDivide;
    case Operation::And:
      return Op::kBitAnd;
    case Operation::Or:
      return Op::kBitOr;
    case Operation::Xor:
      return Op::kBitXor;
    case Operation::ShiftLeft:
      return Op::kShiftLeft;
    case Operation::ShiftRight:
      return Op::kShiftRightUnsigned;
    case Operation::ShiftRightSigned:
      return Op::kShiftRight;
    case Operation::Equal:
      return Op::kEqual;
    case Operation::NotEqual:
      return Op::kNotEqual;
    case Operation::Less:
      return Op::kLess;
    case Operation::LessEqual:
      return Op::kLessEqual;
    case Operation::Constant:
    case Operation::Register:
    case Operation::Symbol:
    case Operation::Load:
    case Operation::SignExtend:
    case Operation::FloatWord:
    case Operation::OnEntry:
      break;
  }
  return Op::kNone;
}

}  // namespace

Expr lower(const target::Expression& expression, Space space) {
  const auto operand = [&](std::size_t which) { return lower(expression.operands[which], space); };
  const auto small_value = static_cast<unsigned>(expression.value);
  switch (expression.op) {
    case Operation::Constant:
      return build::number(expression.value);
    case Operation::Register:
      return build::register_value(small_value, space);
    case Operation::FloatWord:
      return build::call("__tvm_float_word", build::list(build::number(expression.value)));
    case Operation::OnEntry:
      return saved_on_entry(operand(0));
    case Operation::Symbol:
      if (expression.address.symbol.starts_with('/')) {
        Expr file = build::address({}, expression.address.symbol, 0);
        return plus(build::call("__tvm_file_base", build::list(std::move(file))),
                    expression.address.offset);
      }
      return build::address(expression.address.module, expression.address.symbol,
                            expression.address.offset);
    case Operation::Load:
      return build::load(operand(0), small_value, false, space);
    case Operation::SignExtend:
      return extend(operand(0), small_value * 8, true);
    default:
      return build::binary(binary_operator(expression.op), operand(0), operand(1));
  }
}

Expr event_word(std::int64_t index) {
  return build::call("__tvm_event_word", build::list(build::number(index)));
}

Expr saved_on_entry(Expr value) {
  Expr saved = build::entry(std::move(value));
  saved.debug_type = saved.operands[0].debug_type;
  return saved;
}

Expr plus(Expr value, std::int64_t amount) {
  if (amount == 0) return value;
  if (value.kind == ExprKind::kNumber || value.kind == ExprKind::kAddress) {
    value.number = tvm_add(value.number, amount);
    return value;
  }
  if (value.kind == ExprKind::kBinary && value.op == Op::kAdd &&
      value.operands[1].kind == ExprKind::kNumber) {
    return plus(std::move(value.operands[0]), tvm_add(value.operands[1].number, amount));
  }
  return build::binary(Op::kAdd, std::move(value), build::number(amount));
}

Expr shifted(Expr value, int count) {
  if (count == 0) return value;
  return build::binary(count > 0 ? Op::kShiftLeft : Op::kShiftRightUnsigned, std::move(value),
                       build::number(count > 0 ? count : -count));
}

Expr extend(Expr value, unsigned bits, bool is_signed) {
  if (bits >= 64) return value;
  if (value.kind == ExprKind::kLoad && value.number * 8 == bits) {
    value.is_signed = is_signed;
    return value;
  }
  if (!is_signed) {
    const auto mask = static_cast<std::int64_t>((std::uint64_t{1} << bits) - 1);
    return build::binary(Op::kBitAnd, std::move(value), build::number(mask));
  }
  const int spare = 64 - static_cast<int>(bits);
  return build::binary(Op::kShiftRight, shifted(std::move(value), spare), build::number(spare));
}

}  // namespace tapvm::probes
