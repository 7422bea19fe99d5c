// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/elision/elide.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/diagnostics/text.hpp"
#include "compiler/sema/elision/liveness.hpp"
#include "compiler/syntax/build.hpp"
#include "compiler/syntax/walk.hpp"

namespace tapvm {
namespace {

using Stmts = std::vector<Stmt>;

Stmt as_one(Stmts stmts) {
  return stmts.size() == 1 ? std::move(stmts.front()) : build::block(std::move(stmts));
}

// Rebuilds a body from what is live. Nested blocks are flattened on the way.
class Sweeper {
 public:
  Sweeper(const Body& body, const ElisionRules& rules)
      : body_(body), rules_(rules), liveness_(body, rules) {}

  void sweep(Stmt& stmt, bool in_try, Stmts& kept) {
    const bool pinned = liveness_.is_pinned(stmt, in_try);
    switch (stmt.kind) {
      case StmtKind::kBlock:
        for (Stmt& inner : stmt.body) sweep(inner, in_try, kept);
        return;
      case StmtKind::kExpression:
        return sweep_expression(stmt.expressions[0], pinned, kept);
      case StmtKind::kLoop:
      case StmtKind::kForeach:
        if (!liveness_.is_live(stmt)) return;
        break;
      default:
        break;
    }
    for (Stmt& inner : stmt.body) {
      Stmts part;
      sweep(inner, in_try || (stmt.kind == StmtKind::kTry && &inner == stmt.body.data()), part);
      inner = as_one(std::move(part));
    }
    if (stmt.kind == StmtKind::kTry && stmt.body[0].empty() && !pinned) return;
    if (stmt.kind == StmtKind::kIf && stmt.body[0].empty() && stmt.body[1].empty() && !pinned) {
      return discard(stmt.expressions[0], false, kept);
    }
    if (!pinned) {
      for (Expr& expr : stmt.expressions) drop_dead_stores(expr);
    }
    kept.push_back(std::move(stmt));
  }

 private:
  void sweep_expression(Expr& expr, bool pinned, Stmts& kept) {
    const std::size_t before = kept.size();
    const Location location = expr.location;
    const bool stores = is_store(expr);
    const std::string word = expr.kind == ExprKind::kVariable ? expr.text : "";
    discard(expr, pinned, kept);
    if (kept.size() == before && !stores && should_warn(location)) {
      rules_.context.diagnostics.warning(
          location, "this expression has no effect",
          suggest(word, {"break", "continue", "delete", "else", "next", "return"}));
    }
  }

  // Keeps only the effects of `expr`.
  void discard(Expr& expr, bool pinned, Stmts& kept) {
    if (is_conditional(expr)) return discard_conditional(expr, pinned, kept);
    if (pinned || liveness_.acts(expr)) {
      if (!pinned) drop_dead_stores(expr);
      kept.push_back(build::evaluate(std::move(expr)));
      return;
    }
    if (is_store(expr)) warn_unused(expr);
    for (Expr& operand : expr.operands) discard(operand, false, kept);
  }

  void discard_conditional(Expr& expr, bool pinned, Stmts& kept) {
    Stmts then;
    Stmts otherwise;
    discard(expr.operands[1], pinned, expr.op == Op::kOr ? otherwise : then);
    if (expr.kind == ExprKind::kTernary) discard(expr.operands[2], pinned, otherwise);
    Expr& condition = expr.operands[0];
    if (then.empty() && otherwise.empty()) return discard(condition, false, kept);
    if (!pinned) drop_dead_stores(condition);
    kept.push_back(
        build::branch(std::move(condition), as_one(std::move(then)), as_one(std::move(otherwise))));
  }

  // Within an expression whose value is wanted.
  void drop_dead_stores(Expr& whole) {
    for_each_expr(whole, [&](Expr& expr) {
      while (expr.kind == ExprKind::kAssign && is_local(expr.operands[0]) &&
             !liveness_.is_live(expr.operands[0])) {
        warn_unused(expr);
        replace_by_part(expr, expr.operands[1]);
      }
    });
  }

  bool should_warn(Location location) const {
    return rules_.warn && !rules_.context.sources.in_library(location) &&
           !rules_.context.diagnostics.full(Severity::kWarning);
  }

  void warn_unused(const Expr& store) const {
    if (!should_warn(store.location)) return;
    const Expr& variable = variable_of(store);
    std::vector<std::string> names;
    for (const Local& local : body_.locals) names.push_back(local.name);
    rules_.context.diagnostics.warning(
        variable.location, fmt::format("the value assigned to '{}' is never used", variable.text),
        suggest(variable.text, names));
  }

  const Body& body_;
  const ElisionRules& rules_;
  Liveness liveness_;
};

}  // namespace

void elide(Body& body, const ElisionRules& rules) {
  Stmts kept;
  const Location location = body.code.location;
  Sweeper(body, rules).sweep(body.code, false, kept);
  body.code = build::block(std::move(kept), location);
}

}  // namespace tapvm
