// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/elision/effects.hpp"

#include <algorithm>

#include "bytecode/isa/isa.h"
#include "compiler/syntax/failure.hpp"
#include "compiler/syntax/walk.hpp"

namespace tapvm {
namespace {

Effect statement_effect(const Stmt& stmt) {
  const std::span<const Expr> parts = stmt.expressions;
  const bool stores = (stmt.kind == StmtKind::kDelete && !is_local(parts[0])) ||
                      (stmt.kind == StmtKind::kTry && is_global(parts[0])) ||
                      (stmt.kind == StmtKind::kForeach &&
                       std::any_of(parts.begin() + kForeachValue, parts.end(), is_global));
  return stores ? Effect::kActs : Effect::kNone;
}

// Solves for a group of functions that may call each other, and any earlier function.
class TraitSolver {
 public:
  TraitSolver(std::vector<FunctionTraits>& traits, const std::vector<Function>& functions,
              const SourceManager& sources)
      : traits_(traits), first_(traits.size()), members_(functions.size() - first_) {
    traits_.resize(functions.size());
    for (std::size_t i = first_; i < functions.size(); ++i) scan(functions[i], i, sources);
  }

  void solve() {
    while (!changed_.empty()) {
      const std::size_t callee = changed_.back();
      changed_.pop_back();
      for (const std::size_t caller : members_[callee - first_].callers) {
        raise(caller, traits_[callee]);
      }
    }
  }

 private:
  struct Member {
    std::vector<std::size_t> callers;
    // A library function that yields a value raises errors only as an operator would.
    bool may_raise_unnoticed = false;
  };

  void scan(const Function& function, std::size_t index, const SourceManager& sources) {
    FunctionTraits own;
    bool yields = false;
    for_each_stmt(function.body.code, [&](const Stmt& stmt) {
      own.effect = std::max(own.effect, statement_effect(stmt));
      yields = yields || (stmt.kind == StmtKind::kReturn && stmt.expressions[0].present());
    });
    for_each_expr(function.body.code, [&](const Expr& expr) {
      own.effect = std::max(own.effect, own_effect(expr, traits_));
      const bool calls = expr.kind == ExprKind::kCall;
      if (calls && expr.index >= first_) members_[expr.index - first_].callers.push_back(index);
      own.contextual = own.contextual || expr.kind == ExprKind::kTargetVariable ||
                       (expr.kind == ExprKind::kConstant && expr.number != 0) ||
                       (calls && traits_[expr.index].contextual);
    });
    members_[index - first_].may_raise_unnoticed = yields && sources.in_library(function.location);
    raise(index, own);
  }

  void raise(std::size_t index, FunctionTraits least) {
    if (least.effect == Effect::kRaises && members_[index - first_].may_raise_unnoticed) {
      least.effect = Effect::kNone;
    }
    FunctionTraits& known = traits_[index];
    if (least.effect <= known.effect && (known.contextual || !least.contextual)) return;
    known = {std::max(known.effect, least.effect), known.contextual || least.contextual};
    changed_.push_back(index);
  }

  std::vector<FunctionTraits>& traits_;
  std::size_t first_;
  std::vector<Member> members_;
  std::vector<std::size_t> changed_;
};

}  // namespace

Effect own_effect(const Expr& expr, const std::vector<FunctionTraits>& traits) {
  if (expr.kind == ExprKind::kCall) return traits[expr.index].effect;
  if (expr.kind == ExprKind::kIntrinsic && expr.index == TVM_INTRINSIC_error)
    return Effect::kRaises;
  const bool acts =
      expr.kind == ExprKind::kPrint || expr.kind == ExprKind::kSample ||
      (is_store(expr) && !is_local(expr.operands[0])) ||
      (expr.kind == ExprKind::kFailure && failure_acts(expr)) ||
      (expr.kind == ExprKind::kIntrinsic && (tvm_intrinsics[expr.index].flags & TVM_FX_ACTS) != 0);
  return acts ? Effect::kActs : Effect::kNone;
}

void extend_traits(std::vector<FunctionTraits>& traits, const std::vector<Function>& functions,
                   const SourceManager& sources) {
  TraitSolver(traits, functions, sources).solve();
}

}  // namespace tapvm
