// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Makers of tree nodes. A node made without a location takes that of the expression it replaces.

#include <string>
#include <utility>
#include <vector>

#include "compiler/syntax/tree.hpp"

namespace tapvm::build {

// A vector of nodes that are moved in; a braced list would copy whole subtrees.
template <typename Node, typename... Rest>
std::vector<Node> list(Node first, Rest... rest) {
  std::vector<Node> nodes;
  nodes.reserve(1 + sizeof...(rest));
  nodes.push_back(std::move(first));
  (nodes.push_back(std::move(rest)), ...);
  return nodes;
}

Expr node(ExprKind kind, std::vector<Expr> operands, Location location = {});
Expr named(ExprKind kind, std::string text, Location location = {});
Expr number(std::int64_t value, Location location = {});
Expr string(std::string text, Location location = {});
Expr variable(std::string name, Location location = {});
Expr unary(Op op, Expr operand, Location location = {});
Expr binary(Op op, Expr left, Expr right, Location location = {});
Expr ternary(Expr condition, Expr if_true, Expr if_false, Location location = {});
Expr assign(Expr place, Expr value, Location location = {});
Expr sequence(std::vector<Expr> steps);
// Calls a tapset function, or the intrinsic NAME when `name` is "__tvm_NAME".
Expr call(std::string name, std::vector<Expr> arguments, Location location = {});
Expr sprintf(std::string format, std::vector<Expr> arguments);

Expr register_value(unsigned dwarf_number, Space space = Space::kKernel);
Expr load(Expr address, unsigned size, bool is_signed, Space space = Space::kKernel);
Expr address(std::string module, std::string symbol, std::int64_t offset);
Expr entry(Expr value);

Stmt statement(StmtKind kind, std::vector<Expr> expressions, std::vector<Stmt> body,
               Location location = {});
Stmt block(std::vector<Stmt> body, Location location = {});
Stmt evaluate(Expr expression);
Stmt branch(Expr condition, Stmt then, Stmt otherwise = {});

}  // namespace tapvm::build
