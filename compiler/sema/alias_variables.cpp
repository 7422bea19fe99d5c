// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/alias_variables.hpp"

#include <fmt/core.h>

#include <set>

#include "compiler/sema/elision/elide.hpp"
#include "compiler/sema/points/compose.hpp"
#include "compiler/sema/targets/expander.hpp"
#include "compiler/sema/types/inference.hpp"
#include "compiler/sema/types/shapes.hpp"
#include "compiler/syntax/build.hpp"
#include "compiler/syntax/failure.hpp"
#include "compiler/syntax/operators.hpp"
#include "compiler/syntax/walk.hpp"

namespace tapvm {
namespace {

class VariableTrial {
 public:
  explicit VariableTrial(const SemaContext& context)
      : context_(context), resolver_(context, program_), targets_(context, resolver_, program_) {}

  void add(const ProbeDecl& probe, const Derivation& derivation) {
    Body body{{}, compose_handler(probe, derivation, context_.library, true)};
    resolver_.resolve(body);
    Verdict& verdict = verdicts_.emplace_back();
    const TargetScope* last = nullptr;
    for (const ResolvedSite& site : derivation.sites) {
      const bool is_first = &site == derivation.sites.data();
      if (!is_first && (site.scope.get() == last || !targets_.depends_on_site(body.code))) continue;
      last = site.scope.get();
      Body fitted = body;
      targets_.expand_handler(fitted, last);
      judge(fitted, verdict);
      if (is_first) program_.handlers.push_back({{}, std::move(fitted), {}, {}, {}});
    }
  }

  std::vector<AliasVariables> finish() && {
    // The types that can be told are shown, whatever the faults of code that is not run.
    Diagnostics ignored;
    settle_shapes(program_, ignored);
    infer_types(program_, context_.sources, ignored);
    std::vector<AliasVariables> all;
    for (Verdict& verdict : verdicts_) {
      AliasVariables found{{}, std::move(verdict.fault)};
      for (const Local& local : program_.handlers[all.size()].body.locals) {
        if (local.name.starts_with("__") || verdict.faulty.contains(local.name)) continue;
        found.usable.push_back(fmt::format("{}:{}", local.name, spelling(local.type)));
      }
      all.push_back(std::move(found));
    }
    return all;
  }

 private:
  struct Verdict {
    std::set<std::string> faulty;
    std::optional<Diagnostic> fault;
  };

  void judge(const Body& body, Verdict& verdict) {
    if (!first_fault(body.code)) return;
    if (!verdict.fault) verdict.fault = fault_in_use(body, {});
    for (const Local& local : body.locals) {
      if (!local.name.starts_with("__") && fault_in_use(body, local.name)) {
        verdict.faulty.insert(local.name);
      }
    }
  }

  // Of a handler that prints one variable, or none.
  std::optional<Diagnostic> fault_in_use(Body body, const std::string& name) {
    if (!name.empty()) {
      Stmt use = build::evaluate(build::call("print", build::list(build::variable(name))));
      body.code = build::block(build::list(std::move(body.code), std::move(use)));
      resolver_.resolve(body);
    }
    elide(body, {.context = context_, .traits = resolver_.traits()});
    return first_fault(body.code);
  }

  // In the code or in a function that it reaches.
  std::optional<Diagnostic> first_fault(const Stmt& code) {
    std::optional<Diagnostic> fault;
    std::set<std::uint32_t> reached;
    std::vector<std::uint32_t> calls;
    const auto scan = [&](const Expr& expr) {
      if (expr.kind == ExprKind::kFailure && !fault) fault = failure_diagnostic(expr);
      if (expr.kind == ExprKind::kCall && reached.insert(expr.index).second) {
        calls.push_back(expr.index);
      }
    };
    for_each_expr(code, scan);
    while (!fault && !calls.empty()) {
      const std::uint32_t function = calls.back();
      calls.pop_back();
      targets_.expand_function(function);
      for_each_expr(program_.functions[function].body.code, scan);
    }
    return fault;
  }

  const SemaContext& context_;
  Program program_;
  Resolver resolver_;
  TargetExpander targets_;
  std::vector<Verdict> verdicts_;  // By handler.
};

}  // namespace

std::vector<AliasVariables> alias_variables(const ProbeDecl& probe,
                                            const std::vector<Derivation>& derivations,
                                            const SemaContext& context) {
  VariableTrial trial(context);
  for (const Derivation& derivation : derivations) trial.add(probe, derivation);
  return std::move(trial).finish();
}

}  // namespace tapvm
