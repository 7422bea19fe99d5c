// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/syntax/build.hpp"

namespace tapvm::build {

Expr node(ExprKind kind, std::vector<Expr> operands, Location location) {
  return {.kind = kind, .location = location, .operands = std::move(operands)};
}

Expr named(ExprKind kind, std::string text, Location location) {
  return {.kind = kind, .location = location, .text = std::move(text)};
}

Expr number(std::int64_t value, Location location) {
  return {.kind = ExprKind::kNumber, .location = location, .number = value};
}

Expr string(std::string text, Location location) {
  return named(ExprKind::kString, std::move(text), location);
}

Expr variable(std::string name, Location location) {
  return named(ExprKind::kVariable, std::move(name), location);
}

Expr unary(Op op, Expr operand, Location location) {
  Expr result = node(ExprKind::kUnary, list(std::move(operand)), location);
  result.op = op;
  return result;
}

Expr binary(Op op, Expr left, Expr right, Location location) {
  Expr result = node(ExprKind::kBinary, list(std::move(left), std::move(right)), location);
  result.op = op;
  return result;
}

Expr ternary(Expr condition, Expr if_true, Expr if_false, Location location) {
  return node(ExprKind::kTernary,
              list(std::move(condition), std::move(if_true), std::move(if_false)), location);
}

Expr assign(Expr place, Expr value, Location location) {
  return node(ExprKind::kAssign, list(std::move(place), std::move(value)), location);
}

Expr sequence(std::vector<Expr> steps) {
  return node(ExprKind::kSequence, std::move(steps));
}

Expr call(std::string name, std::vector<Expr> arguments, Location location) {
  Expr result = named(ExprKind::kCall, std::move(name), location);
  result.operands = std::move(arguments);
  return result;
}

Expr sprintf(std::string format, std::vector<Expr> arguments) {
  arguments.insert(arguments.begin(), string(std::move(format)));
  return call("sprintf", std::move(arguments));
}

Expr register_value(unsigned dwarf_number, Space space) {
  return {.kind = ExprKind::kRegister, .space = space, .number = dwarf_number};
}

Expr load(Expr address, unsigned size, bool is_signed, Space space) {
  return {.kind = ExprKind::kLoad,
          .space = space,
          .is_signed = is_signed,
          .number = size,
          .operands = list(std::move(address))};
}

Expr address(std::string module, std::string symbol, std::int64_t offset) {
  return {.kind = ExprKind::kAddress,
          .number = offset,
          .operands = list(string(std::move(module)), string(std::move(symbol)))};
}

Expr entry(Expr value) {
  return node(ExprKind::kEntry, list(std::move(value)));
}

Stmt statement(StmtKind kind, std::vector<Expr> expressions, std::vector<Stmt> body,
               Location location) {
  return {kind, {}, location, std::move(expressions), std::move(body)};
}

Stmt block(std::vector<Stmt> body, Location location) {
  return statement(StmtKind::kBlock, {}, std::move(body), location);
}

Stmt evaluate(Expr expression) {
  const Location location = expression.location;
  return statement(StmtKind::kExpression, list(std::move(expression)), {}, location);
}

Stmt branch(Expr condition, Stmt then, Stmt otherwise) {
  const Location location = condition.location;
  return statement(StmtKind::kIf, list(std::move(condition)),
                   list(std::move(then), std::move(otherwise)), location);
}

}  // namespace tapvm::build
