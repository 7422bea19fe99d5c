// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/types/complete.hpp"

#include <fmt/core.h>

#include "bytecode/isa/isa.h"
#include "compiler/sema/model/uses.hpp"
#include "compiler/sema/names/print_calls.hpp"
#include "compiler/syntax/build.hpp"
#include "compiler/syntax/embedded_c.hpp"
#include "compiler/syntax/walk.hpp"

namespace tapvm {
namespace {

void default_to(Type fallback, Type& type) {
  if (type == Type::kUnknown) type = fallback;
}

bool yields_nothing(const Expr& expr) {
  return expr.kind == ExprKind::kPrint ||
         (expr.kind == ExprKind::kIntrinsic && *tvm_intrinsics[expr.index].result == '\0');
}

class Completer {
 public:
  explicit Completer(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  void body(Body& body) {
    reported_ = false;
    for (Local& local : body.locals) default_to(Type::kLong, local.type);
    for_each_stmt(body.code, [this](Stmt& stmt) { statement(stmt); });
  }

 private:
  void statement(Stmt& stmt) {
    std::vector<Expr>& parts = stmt.expressions;
    // `return f()`, where neither function yields anything.
    if (stmt.kind == StmtKind::kReturn && parts[0].type == Type::kUnknown &&
        (parts[0].kind == ExprKind::kCall || c_form(parts[0]) == CForm::kFunction)) {
      Stmt call = build::evaluate(std::exchange(parts[0], {.type = Type::kVoid}));
      stmt = build::block(build::list(std::move(call), std::move(stmt)));
      return;
    }
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (stmt.kind == StmtKind::kDelete ||
          (stmt.kind == StmtKind::kForeach && i != kForeachLimit)) {
        unread(parts[i]);
      } else {
        expression(parts[i], !is_discarded(stmt, i));
      }
    }
  }

  // A place whose content is not looked at here.
  void unread(Expr& place) {
    default_to(Type::kLong, place.type);
    operands(place);
  }

  void operands(Expr& expr) {
    const bool has_array = expr.kind == ExprKind::kElement || expr.kind == ExprKind::kContains;
    for (Expr& operand : expr.operands) {
      if (has_array && &operand == expr.operands.data()) {
        unread(operand);
      } else {
        expression(operand, expr.kind != ExprKind::kSequence || &operand == &expr.operands.back());
      }
    }
  }

  void expression(Expr& expr, bool used) {
    // A call that yields nothing explains the variable it is assigned to, so it is reported first.
    if (expr.kind == ExprKind::kAssign && expr.type == Type::kUnknown) {
      expression(expr.operands[1], true);
      return report(expr.operands[0]);
    }
    operands(expr);
    if (expr.kind == ExprKind::kPrint || expr.kind == ExprKind::kSprint) write_format(expr);
    if (yields_nothing(expr)) {
      expr.type = Type::kVoid;
      if (used) yield_zero(expr);
    } else if (expr.type == Type::kUnknown) {
      if (used) report(expr);
      expr.type = expr.kind == ExprKind::kCall ? Type::kVoid : Type::kLong;
    }
  }

  void yield_zero(Expr& expr) {
    if (expr.kind != ExprKind::kPrint) return report(expr);
    Expr zero = build::number(0, expr.location);
    zero.type = Type::kLong;
    expr = build::node(ExprKind::kSequence, build::list(std::move(expr), zero), zero.location);
    expr.type = Type::kLong;
  }

  // Once a body: the other unknowns in it mostly follow from the first.
  void report(const Expr& expr) {
    if (std::exchange(reported_, true)) return;
    if (expr.kind == ExprKind::kCall || expr.kind == ExprKind::kIntrinsic) {
      diagnostics_.error(expr.location, fmt::format("'{}' yields no value", expr.text),
                         "a function yields what it gives to 'return'; "
                         "one written in C may need :long or :string after its name");
    } else {
      diagnostics_.error(
          expr.location,
          fmt::format("cannot tell whether '{}' holds longs or strings", variable_of(expr).text),
          "nothing assigns a value to it");
    }
  }

  Diagnostics& diagnostics_;
  bool reported_ = false;
};

}  // namespace

void complete_types(Program& program, Diagnostics& diagnostics) {
  for (Global& global : program.globals) {
    default_to(Type::kLong, global.type);
    for (Type& key : global.keys) default_to(Type::kLong, key);
  }
  for (Function& function : program.functions) default_to(Type::kVoid, function.result);
  Completer completer(diagnostics);
  for_each_body(program, [&](Body& body) { completer.body(body); });
}

}  // namespace tapvm
