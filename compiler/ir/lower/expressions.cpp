// SPDX-License-Identifier: GPL-2.0-or-later
#include <algorithm>
#include <utility>

#include "compiler/diagnostics/diagnostic.hpp"
#include "compiler/ir/lower/body.hpp"
#include "compiler/regex/regex.hpp"

namespace tapvm::ir {
namespace {

// The branch for a comparison, or the instruction for another binary operator.
Opcode opcode_of(Op op) {
  static constexpr std::pair<Op, Opcode> kOpcodes[] = {
      {Op::kAdd, TVM_ADD},        {Op::kSubtract, TVM_SUB},
      {Op::kMultiply, TVM_MUL},   {Op::kDivide, TVM_DIV},
      {Op::kModulo, TVM_MOD},     {Op::kShiftLeft, TVM_SHL},
      {Op::kShiftRight, TVM_SAR}, {Op::kShiftRightUnsigned, TVM_SHR},
      {Op::kBitAnd, TVM_AND},     {Op::kBitOr, TVM_OR},
      {Op::kBitXor, TVM_XOR},     {Op::kConcatenate, TVM_CONCAT},
      {Op::kEqual, TVM_JEQ},      {Op::kNotEqual, TVM_JNE},
      {Op::kLess, TVM_JLT},       {Op::kLessEqual, TVM_JLE},
      {Op::kGreater, TVM_JGT},    {Op::kGreaterEqual, TVM_JGE},
  };
  for (const auto& [known, opcode] : kOpcodes) {
    if (known == op) return opcode;
  }
  return kRemoved;
}

bool is_comparison(const Expr& expr) {
  const Opcode opcode = opcode_of(expr.op);
  return expr.kind == ExprKind::kBinary && opcode >= TVM_JEQ && opcode <= TVM_JGE;
}

bool is_logical(const Expr& expr) {
  return expr.kind == ExprKind::kBinary && (expr.op == Op::kAnd || expr.op == Op::kOr);
}

// Strings end at a NUL, even one that a literal spells out.
std::string_view up_to_nul(std::string_view text) {
  return text.substr(0, text.find('\0'));
}

}  // namespace

// The result is a constant, a local, or a register that nothing else will write.
Operand BodyLowering::value(const Expr& expr) {
  switch (expr.kind) {
    case ExprKind::kAbsent:
    case ExprKind::kNumber:
      return number(expr.number);
    case ExprKind::kString:
      return shared_.module.strings.constant(up_to_nul(expr.text));
    case ExprKind::kVariable:
    case ExprKind::kElement:
    case ExprKind::kEntrySlot:
      return read(place(expr));
    case ExprKind::kContains:
      return compute(TVM_NE, {contains(expr), number(0)});
    case ExprKind::kUnary:
      return unary(expr);
    case ExprKind::kBinary:
      return binary(expr);
    case ExprKind::kTernary: {
      const Operand result = function_.new_register(expr.type == Type::kString);
      value_into(result, expr);
      return result;
    }
    case ExprKind::kAssign:
    case ExprKind::kPrefix:
    case ExprKind::kPostfix:
      return update(expr, true);
    case ExprKind::kSample:
      return sample(expr);
    case ExprKind::kMatch:
      return match(expr);
    case ExprKind::kSequence:
      for (const Expr& step : std::span(expr.operands).first(expr.operands.size() - 1))
        effect(step);
      return value(expr.operands.back());
    case ExprKind::kCall:
      return call(expr);
    case ExprKind::kIntrinsic:
      return intrinsic(expr.index, values(expr.operands), expr.location);
    case ExprKind::kPrint:
    case ExprKind::kSprint:
      return print(expr);
    case ExprKind::kExtract:
      return extract(expr);
    case ExprKind::kBucket:
      return bucket(expr);
    case ExprKind::kRegister:
    case ExprKind::kLoad:
    case ExprKind::kAddress:
      return target_primitive(expr);
    default:
      throw CompileError(expr.location, "internal error: this expression was left unresolved");
  }
}

BodyLowering::Operands BodyLowering::values(std::span<const Expr> exprs) {
  Operands operands;
  operands.reserve(exprs.size() + 2);
  for (const Expr& expr : exprs) operands.push_back(value(expr));
  return operands;
}

void BodyLowering::effect(const Expr& expr) {
  switch (expr.kind) {
    case ExprKind::kAssign:
    case ExprKind::kPrefix:
    case ExprKind::kPostfix:
      if (!add_in_place(expr)) update(expr, false);
      return;
    case ExprKind::kSequence:
      for (const Expr& step : expr.operands) effect(step);
      return;
    case ExprKind::kTernary: {
      const Label otherwise = function_.new_label();
      const Label done = function_.new_label();
      branch(expr.operands[0], false, otherwise);
      effect(expr.operands[1]);
      jump(done);
      place_label(otherwise);
      effect(expr.operands[2]);
      return place_label(done);
    }
    default:
      value(expr);
  }
}

// Writes `local` as the very last step, so the expression may read it, or fail.
void BodyLowering::value_into(Operand local, const Expr& expr) {
  const Label done = expr.kind == ExprKind::kTernary ? function_.new_label() : kNoLabel;
  const Expr* rest = &expr;
  for (; rest->kind == ExprKind::kTernary; rest = &rest->operands[2]) {
    const Label otherwise = function_.new_label();
    branch(rest->operands[0], false, otherwise);
    value_into(local, rest->operands[1]);
    jump(done);
    place_label(otherwise);
  }
  store_local(local, value(*rest));
  if (done != kNoLabel) place_label(done);
}

// Jumps if the expression's truth is `when`.
void BodyLowering::branch(const Expr& expr, bool when, Label target) {
  if (expr.kind == ExprKind::kUnary && expr.op == Op::kNot) {
    return branch(expr.operands[0], !when, target);
  }
  if (is_logical(expr)) {
    const bool decisive = expr.op == Op::kOr;
    const Label decided = decisive == when ? target : function_.new_label();
    branch(expr.operands[0], decisive, decided);
    branch(expr.operands[1], when, target);
    if (decisive != when) place_label(decided);
    return;
  }
  if (is_comparison(expr)) {
    const Operands sides = comparable(values(expr.operands));
    const Opcode test = opcode_of(expr.op);
    return jump_if(when ? test : negate_branch(test), sides[0], sides[1], target);
  }
  const Operand tested = expr.kind == ExprKind::kContains ? contains(expr) : value(expr);
  jump_if(when ? TVM_JNE : TVM_JEQ, tested, number(0), target);
}

Operand BodyLowering::truth(const Expr& expr) {
  const Operand result = function_.new_register(false);
  const Label is_false = function_.new_label();
  const Label done = function_.new_label();
  branch(expr, false, is_false);
  emit(TVM_MOVE, {result, number(1)});
  jump(done);
  place_label(is_false);
  emit(TVM_MOVE, {result, number(0)});
  place_label(done);
  return result;
}

Operand BodyLowering::unary(const Expr& expr) {
  const Operand operand = value(expr.operands[0]);
  switch (expr.op) {
    case Op::kNegate:
      return compute(TVM_SUB, {number(0), operand});
    case Op::kNot:
      return compute(TVM_EQ, {operand, number(0)});
    case Op::kComplement:
      return compute(TVM_XOR, {operand, number(-1)});
    default:
      return operand;
  }
}

Operand BodyLowering::binary(const Expr& expr) {
  if (is_logical(expr)) return truth(expr);
  if (is_comparison(expr)) {
    const Operands sides = comparable(values(expr.operands));
    const Operand result = function_.new_register(false);
    function_.code.push_back(make_comparison(result, opcode_of(expr.op), sides[0], sides[1]));
    return result;
  }
  const Operand left = value(expr.operands[0]);
  return arithmetic(expr.op, left, value(expr.operands[1]), expr.location);
}

Operand BodyLowering::arithmetic(Op op, Operand left, Operand right, Location location) {
  return compute(opcode_of(op), {left, right}, location, op == Op::kDivide || op == Op::kModulo);
}

// Two integers that compare as these two values do.
BodyLowering::Operands BodyLowering::comparable(Operands sides) {
  if (!sides[0].is_string()) return sides;
  return {compute(TVM_COMPARE, std::move(sides)), number(0)};
}

Operand BodyLowering::call(const Expr& expr) {
  Operands inputs = values(expr.operands);
  std::stable_partition(inputs.begin(), inputs.end(),
                        [](Operand argument) { return !argument.is_string(); });
  inputs.insert(inputs.begin(), selector(expr.index));
  const Type result = shared_.program.functions[expr.index].result;
  const Opcode opcode = result == Type::kLong     ? TVM_CALL_I
                        : result == Type::kString ? TVM_CALL_S
                                                  : TVM_CALL;
  return compute(opcode, std::move(inputs), expr.location, true);
}

Operand BodyLowering::match(const Expr& expr) {
  const Expr& pattern = expr.operands[1];
  const auto [table, is_new] = shared_.table_of_pattern.try_emplace(pattern.text);
  if (is_new) {
    table->second = shared_.module.regex_tables.intern(
        regex::compile(up_to_nul(pattern.text), pattern.location));
  }
  const Operand which = selector(table->second);
  return compute(TVM_MATCH, {value(expr.operands[0]), which}, expr.location);
}

Operand BodyLowering::target_primitive(const Expr& expr) {
  if (expr.kind == ExprKind::kRegister) {
    return intrinsic(TVM_INTRINSIC_probe_register, {number(expr.number)}, expr.location);
  }
  if (expr.kind == ExprKind::kLoad) {
    return intrinsic(
        expr.space == Space::kUser ? TVM_INTRINSIC_read_user : TVM_INTRINSIC_read_kernel,
        {value(expr.operands[0]), number(expr.number), number(expr.is_signed ? 1 : 0)},
        expr.location);
  }
  std::vector<Address>& addresses = shared_.module.addresses;
  const Operand which = selector(static_cast<std::uint32_t>(addresses.size()));
  addresses.push_back({expr.operands[0].text, expr.operands[1].text, expr.number});
  return compute(TVM_ADDRESS, {which}, expr.location, true);
}

}  // namespace tapvm::ir
