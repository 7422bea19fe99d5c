// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/model/uses.hpp"

#include "compiler/syntax/walk.hpp"

namespace tapvm {
namespace {

using Visitor = std::function<void(const Expr&, Use)>;

constexpr Use kRead{true, false};
constexpr Use kWrite{false, true};

void visit_value(const Expr& expr, bool used, const Visitor& visit);

void visit_place(const Expr& place, Use use, const Visitor& visit) {
  if (place.kind == ExprKind::kVariable) return visit(place, use);
  if (place.kind != ExprKind::kElement) return visit_value(place, true, visit);
  visit_place(place.operands[0], use, visit);
  for (const Expr& key : place.keys()) visit_value(key, true, visit);
}

void visit_value(const Expr& expr, bool used, const Visitor& visit) {
  if (expr.kind == ExprKind::kVariable) return visit(expr, kRead);
  std::span<const Expr> values = expr.operands;
  if (is_store(expr)) {
    visit_place(values.front(), {used && expr.op != Op::kNone, true}, visit);
    values = values.subspan(1);
  }
  for (const Expr& value : values) visit_value(value, true, visit);
}

}  // namespace

void for_each_use(const Stmt& code, const Visitor& visit) {
  for_each_stmt(code, [&](const Stmt& stmt) {
    for (std::size_t i = 0; i < stmt.expressions.size(); ++i) {
      const Expr& part = stmt.expressions[i];
      if (stmt.kind == StmtKind::kDelete) {
        visit_place(part, {true, true}, visit);
      } else if (is_binding(stmt, i)) {
        visit_place(part, kWrite, visit);
      } else {
        visit_value(part, !is_discarded(stmt, i), visit);
      }
    }
  });
}

std::vector<Use> global_uses(const Program& program) {
  std::vector<Use> uses(program.globals.size());
  for_each_body(program, [&](const Body& body) {
    for_each_use(body.code, [&](const Expr& variable, Use use) {
      if (variable.scope != Scope::kGlobal) return;
      uses[variable.index].reads |= use.reads;
      uses[variable.index].writes |= use.writes;
    });
  });
  return uses;
}

}  // namespace tapvm
