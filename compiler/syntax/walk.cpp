// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/syntax/walk.hpp"

#include <algorithm>
#include <functional>
#include <tuple>

namespace tapvm {
namespace {

template <typename Node, typename Same>
bool all_same(const std::vector<Node>& a, const std::vector<Node>& b, Same same) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), same);
}

auto fields(const Expr& expr) {
  return std::tie(expr.kind, expr.op, expr.scope, expr.extractor, expr.space, expr.is_signed,
                  expr.index, expr.number, expr.text);
}

bool same_expr(const Expr& a, const Expr& b) {
  return fields(a) == fields(b) && a.location == b.location &&
         all_same(a.operands, b.operands, same_expr);
}

}  // namespace

bool same_code(const Stmt& a, const Stmt& b) {
  return a.kind == b.kind && a.sort == b.sort &&
         all_same(a.expressions, b.expressions, same_expr) && all_same(a.body, b.body, same_code);
}

bool same_value(const Expr& a, const Expr& b) {
  return fields(a) == fields(b) && all_same(a.operands, b.operands, same_value);
}

std::size_t hash_code(const Stmt& stmt) {
  std::size_t hash = 0;
  const auto mix = [&](std::size_t value) { hash = hash * 1'000'003 + value; };
  for_each_expr(stmt, [&](const Expr& expr) {
    mix(static_cast<std::size_t>(expr.kind));
    mix(static_cast<std::size_t>(expr.number));
    mix(expr.index);
    mix(expr.location.offset);
    if (expr.kind == ExprKind::kString) mix(std::hash<std::string>()(expr.text));
  });
  return hash;
}

std::size_t count_nodes(const Stmt& stmt) {
  std::size_t count = 0;
  for_each_stmt(stmt, [&](const Stmt&) { ++count; });
  for_each_expr(stmt, [&](const Expr&) { ++count; });
  return count;
}

}  // namespace tapvm
