// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/targets/chain.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/diagnostics/bpftrace.hpp"
#include "compiler/syntax/build.hpp"
#include "compiler/syntax/walk.hpp"

namespace tapvm {
namespace {

using Root = TargetExpression::Root;

void take_root(Expr root, TargetExpression& whole) {
  std::vector<Expr>& parts = root.operands;
  whole.location = root.location;
  if (root.kind == ExprKind::kTargetVariable) {
    whole.name = std::move(root.text);
  } else if (root.kind == ExprKind::kConstant) {
    whole.root = root.number == 0 ? Root::kConstant : Root::kEnumerator;
    whole.name = std::move(root.text);
  } else if (root.kind == ExprKind::kCast || root.kind == ExprKind::kVar) {
    whole.root = root.kind == ExprKind::kCast ? Root::kCast : Root::kVar;
    whole.name = std::move(parts[parts.size() - 2].text);
    whole.module = std::move(parts.back().text);
    if (root.kind == ExprKind::kCast) whole.base = std::move(parts[0]);
  } else if (root.debug_type != nullptr) {
    whole.root = Root::kValue;
    whole.base = std::move(root);
  } else {
    const std::string what = root.kind == ExprKind::kVariable || root.kind == ExprKind::kCall
                                 ? fmt::format("'{}'", root.text)
                                 : "this value";
    throw CompileError(root.location, fmt::format("the C type of {} is not known", what))
        .hint(bpftrace_variable_hint(root.text))
        .hint("say what it points to: @cast(VALUE, \"STRUCT\")->MEMBER");
  }
}

TargetExpression take_apart(Expr chain) {
  TargetExpression whole;
  for (;; replace_by_part(chain, chain.operands[0])) {
    const bool outermost = whole.path.empty();
    if (chain.kind == ExprKind::kAddressOf && outermost && !whole.address_of) {
      whole.address_of = true;
    } else if (chain.kind == ExprKind::kPretty && outermost && whole.pretty == 0) {
      whole.pretty = static_cast<unsigned>(chain.number);
    } else if (chain.kind == ExprKind::kMember) {
      whole.path.push_back({std::move(chain.text), {}, chain.location});
    } else if (chain.kind == ExprKind::kSubscript) {
      whole.path.push_back({{}, std::move(chain.operands[1]), chain.location});
    } else {
      break;
    }
  }
  std::reverse(whole.path.begin(), whole.path.end());
  take_root(std::move(chain), whole);
  return whole;
}

// Puts a question about `whole` to the scope that can answer it.
template <typename Question>
Expr ask(const TargetExpression& whole, const TargetScope* scope, const TargetScope* global_scope,
         const Question& question) {
  if (scope == nullptr && whole.root == Root::kVariable) {
    throw CompileError(whole.location, fmt::format("there is no '{}' here", whole.name))
        .hint("this kind of probe has no context variables; script variables take no '$'");
  }
  if (scope == nullptr) scope = global_scope;
  if (scope == nullptr) throw CompileError(whole.location, "there is no kernel to ask about this");
  Expr replacement = ask_at(whole.location, [&] { return question(*scope); });
  for_each_expr(replacement, [&](Expr& expr) {
    if (!expr.location.known()) expr.location = whole.location;
  });
  return replacement;
}

}  // namespace

Expr expand_chain(Expr chain, const TargetScope* scope, const TargetScope* global_scope,
                  Temporaries& temporaries) {
  const TargetExpression whole = take_apart(std::move(chain));
  return ask(whole, scope, global_scope,
             [&](const TargetScope& chosen) { return chosen.expand(whole, temporaries); });
}

Expr expand_store(Expr store, const TargetScope* scope, const TargetScope* global_scope,
                  Temporaries& temporaries) {
  if (store.kind == ExprKind::kSample) {
    throw CompileError(store.location, "only a global can take samples with <<<");
  }
  const TargetExpression place = take_apart(std::move(store.operands[0]));
  return ask(place, scope, global_scope, [&](const TargetScope& chosen) {
    Expr value = store.kind == ExprKind::kAssign ? std::move(store.operands[1]) : build::number(1);
    Expr stored = chosen.store(place, store.op, std::move(value), temporaries);
    if (store.kind != ExprKind::kPostfix) return stored;
    const Op back = store.op == Op::kAdd ? Op::kSubtract : Op::kAdd;
    return build::binary(back, std::move(stored), build::number(1));
  });
}

void forgive_faults(Expr& expr) {
  for_each_expr(expr, [](Expr& load) {
    if (load.kind != ExprKind::kLoad) return;
    load.kind = ExprKind::kCall;
    load.text = load.space == Space::kKernel ? "__read_kernel_or_zero" : "__read_user_or_zero";
    load.operands.push_back(build::number(load.number, load.location));
    load.operands.push_back(build::number(load.is_signed ? 1 : 0, load.location));
  });
}

}  // namespace tapvm
