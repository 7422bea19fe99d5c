// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Which locals and loops of a body matter. It ignores the order of statements, and takes linear
// time.

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "compiler/sema/elision/elide.hpp"

namespace tapvm {

class Liveness {
 public:
  Liveness(const Body& body, const ElisionRules& rules);

  bool is_live(const Expr& local) const { return live_[kFirstLocal + local.index]; }
  // For a kLoop or kForeach that has not moved since.
  bool is_live(const Stmt& loop) const { return live_[loops_.at(&loop)]; }

  // Whether the node itself must run even if its value is unused.
  bool acts(const Expr& expr) const;
  // Whether an expression statement stays as it is. `in_try` is for the body of a `try`.
  bool is_pinned(const Stmt& stmt, bool in_try) const;

 private:
  // A node of the graph stands for a local, or for the need to compute or to run something.
  using Node = std::uint32_t;
  static constexpr Node kAlways = 0;
  static constexpr Node kNever = 1;
  static constexpr Node kFirstLocal = 2;

  struct Position {
    Node guard;  // Needed if anything here runs.
    Node loop;
    bool in_try;
  };

  Node add_node(Node implied);
  void imply(Node from, Node to);
  void mark(const Expr& expr, Node need, Node guard);
  void mark_store(const Expr& store, Node need, Node guard);
  void mark_binding(const Expr& variable, Node binder);
  void mark(const Stmt& stmt, Position at);
  void mark_loop(const Stmt& loop, Position at);
  bool has_effect(const Expr& expr) const;
  bool effect_within(const Expr& whole) const;
  bool stores_unread_global(const Expr& expr) const;

  const ElisionRules& rules_;
  bool in_library_function_;
  std::vector<std::vector<Node>> implied_;
  std::vector<bool> live_;
  std::unordered_map<const Stmt*, Node> loops_;
};

// `?:`, `&&` and `||`, whose first operand decides which of the others run.
bool is_conditional(const Expr& expr);

}  // namespace tapvm
