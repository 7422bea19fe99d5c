// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/elision/liveness.hpp"

#include "compiler/syntax/walk.hpp"

namespace tapvm {

bool is_conditional(const Expr& expr) {
  return expr.kind == ExprKind::kTernary || expr.op == Op::kAnd || expr.op == Op::kOr;
}

Liveness::Liveness(const Body& body, const ElisionRules& rules)
    : rules_(rules),
      in_library_function_(rules.is_function &&
                           rules.context.sources.in_library(body.code.location)),
      implied_(kFirstLocal + body.locals.size()) {
  mark(body.code, {kAlways, kAlways, false});
  live_.resize(implied_.size());
  for (std::vector<Node> work{kAlways}; !work.empty();) {
    const Node node = work.back();
    work.pop_back();
    if (live_[node]) continue;
    live_[node] = true;
    work.insert(work.end(), implied_[node].begin(), implied_[node].end());
  }
}

bool Liveness::stores_unread_global(const Expr& expr) const {
  if (rules_.unread_globals == nullptr || !is_store(expr)) return false;
  const Expr& variable = variable_of(expr);
  return is_global(variable) && (*rules_.unread_globals)[variable.index];
}

bool Liveness::has_effect(const Expr& expr) const {
  // The operands of these do not simply run in place, so their effects cannot be taken out.
  if (expr.kind == ExprKind::kDefined || expr.kind == ExprKind::kEntry) return effect_within(expr);
  return own_effect(expr, rules_.traits) != Effect::kNone && !stores_unread_global(expr);
}

bool Liveness::effect_within(const Expr& whole) const {
  bool found = false;
  for_each_expr(whole, [&](const Expr& expr) {
    found = found || own_effect(expr, rules_.traits) != Effect::kNone;
  });
  return found;
}

bool Liveness::acts(const Expr& expr) const {
  return has_effect(expr) ||
         (is_store(expr) && is_local(expr.operands[0]) && is_live(expr.operands[0]));
}

// The tapset tests an address by reading it inside a `try`.
bool Liveness::is_pinned(const Stmt& stmt, bool in_try) const {
  return (in_try && in_library_function_) || (rules_.context.options.keep_unused_code &&
                                              !rules_.context.sources.in_library(stmt.location));
}

Liveness::Node Liveness::add_node(Node implied) {
  implied_.push_back({implied});
  return static_cast<Node>(implied_.size() - 1);
}

void Liveness::imply(Node from, Node to) {
  if (from != kNever && to != kAlways) implied_[from].push_back(to);
}

// `need` is live if the value of `expr` is wanted.
void Liveness::mark(const Expr& expr, Node need, Node guard) {
  if (is_local(expr)) return imply(need, kFirstLocal + expr.index);
  if (has_effect(expr)) {
    imply(kAlways, guard);
    need = kAlways;
  } else if (is_store(expr) && is_local(expr.operands[0])) {
    return mark_store(expr, need, guard);
  } else if (is_conditional(expr)) {
    const Node choice = add_node(guard);
    imply(need, choice);
    mark(expr.operands[0], choice, guard);
    for (const Expr& branch : std::span(expr.operands).subspan(1)) mark(branch, need, choice);
    return;
  }
  for (const Expr& operand : expr.operands) mark(operand, need, guard);
}

void Liveness::mark_store(const Expr& store, Node need, Node guard) {
  const Node local = kFirstLocal + store.operands[0].index;
  const Node runs = add_node(guard);
  imply(local, runs);
  imply(need, runs);
  if (store.op != Op::kNone) imply(runs, local);
  if (store.operands.size() > 1) mark(store.operands[1], runs, guard);
}

// A variable that a `foreach` or a `catch` assigns.
void Liveness::mark_binding(const Expr& variable, Node binder) {
  if (variable.present())
    imply(is_local(variable) ? kFirstLocal + variable.index : kAlways, binder);
}

void Liveness::mark(const Stmt& stmt, Position at) {
  const bool pinned = is_pinned(stmt, at.in_try);
  switch (stmt.kind) {
    case StmtKind::kBlock:
      for (const Stmt& inner : stmt.body) mark(inner, at);
      return;
    case StmtKind::kExpression:
      if (pinned) imply(kAlways, at.guard);
      return mark(stmt.expressions[0], pinned ? kAlways : kNever, at.guard);
    case StmtKind::kIf: {
      const Node choice = add_node(at.guard);
      if (pinned) imply(kAlways, choice);
      mark(stmt.expressions[0], choice, at.guard);
      for (const Stmt& branch : stmt.body) mark(branch, {choice, at.loop, at.in_try});
      return;
    }
    case StmtKind::kLoop:
    case StmtKind::kForeach:
      return mark_loop(stmt, at);
    case StmtKind::kBreak:
    case StmtKind::kContinue:
      return imply(at.loop, at.guard);
    case StmtKind::kTry:
      mark_binding(stmt.expressions[0], at.guard);
      mark(stmt.body[0], {at.guard, at.loop, true});
      return mark(stmt.body[1], at);
    case StmtKind::kNext:
    case StmtKind::kReturn:
    case StmtKind::kDelete:
      imply(kAlways, at.guard);
      for (const Expr& expr : stmt.expressions) mark(expr, kAlways, at.guard);
  }
}

void Liveness::mark_loop(const Stmt& loop, Position at) {
  const Node runs = loops_[&loop] = add_node(at.guard);
  const bool is_foreach = loop.kind == StmtKind::kForeach;
  // A user's loop may be there to take time.
  if (is_pinned(loop, at.in_try) ||
      (!is_foreach && !rules_.context.sources.in_library(loop.location))) {
    imply(kAlways, runs);
  }
  for (std::size_t i = 0; i < loop.expressions.size(); ++i) {
    if (is_binding(loop, i)) {
      mark_binding(loop.expressions[i], runs);
    } else {
      mark(loop.expressions[i], runs, runs);
    }
  }
  mark(loop.body[0], {runs, runs, at.in_try});
}

}  // namespace tapvm
