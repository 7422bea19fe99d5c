// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Visits every node of a tree, parents first. A visitor may rewrite the node that it is given; the
// walk then goes on into the new operands.

#include <cstddef>
#include <type_traits>

#include "compiler/syntax/tree.hpp"

namespace tapvm {

// `Node` is Expr or Stmt, const or not.
template <typename Node, typename Visitor>
void for_each_expr(Node& node, const Visitor& visit) {
  if constexpr (std::is_same_v<std::remove_const_t<Node>, Expr>) {
    visit(node);
    for (auto& operand : node.operands) for_each_expr(operand, visit);
  } else {
    for (auto& expr : node.expressions) for_each_expr(expr, visit);
    for (auto& inner : node.body) for_each_expr(inner, visit);
  }
}

template <typename Node, typename Visitor>
void for_each_stmt(Node& stmt, const Visitor& visit) {
  visit(stmt);
  for (auto& inner : stmt.body) for_each_stmt(inner, visit);
}

// Replaces a node by one of its own descendants, which plain assignment would destroy first.
template <typename Node>
void replace_by_part(Node& whole, Node& part) {
  Node kept = std::move(part);
  whole = std::move(kept);
}

inline bool is_local(const Expr& expr) {
  return expr.kind == ExprKind::kVariable && expr.scope == Scope::kLocal;
}

inline bool is_global(const Expr& expr) {
  return expr.kind == ExprKind::kVariable && expr.scope == Scope::kGlobal;
}

// Whether `expr` stores into its first operand.
inline bool is_store(const Expr& expr) {
  return expr.kind == ExprKind::kAssign || expr.kind == ExprKind::kPrefix ||
         expr.kind == ExprKind::kPostfix || expr.kind == ExprKind::kSample;
}

// Whether `expr` is a `$variable`, a cast, or anything else that a TargetScope expands.
inline bool is_target_chain(const Expr& expr) {
  return (expr.kind >= ExprKind::kTargetVariable && expr.kind <= ExprKind::kPretty) ||
         expr.kind == ExprKind::kConstant;
}

// Whether a statement has no use for the value of its expression number `part`.
inline bool is_discarded(const Stmt& stmt, std::size_t part) {
  return stmt.kind == StmtKind::kExpression || (stmt.kind == StmtKind::kLoop && part != 1);
}

// Whether that expression is a variable which the statement assigns.
inline bool is_binding(const Stmt& stmt, std::size_t part) {
  return stmt.kind == StmtKind::kTry || (stmt.kind == StmtKind::kForeach && part >= kForeachValue);
}

// For a kPrint or kSprint.
inline bool prints_histogram(const Expr& print) {
  return print.text.empty() && print.operands.size() == 1 &&
         print.operands[0].kind == ExprKind::kHistogram;
}

// For the same: whether it carries named values as well as text.
inline bool has_meaning(const Expr& print) {
  return print.number != 0;
}

// The kVariable at the bottom of a place or a histogram.
template <typename Node>
Node& variable_of(Node& place) {
  return place.operands.empty() ? place : variable_of(place.operands.front());
}

// Whether two trees are the same code, from the same place in the source.
bool same_code(const Stmt& a, const Stmt& b);
// Whether two expressions are spelt alike, wherever they stand.
bool same_value(const Expr& a, const Expr& b);
// Equal for the same code.
std::size_t hash_code(const Stmt& stmt);
std::size_t count_nodes(const Stmt& stmt);

}  // namespace tapvm
