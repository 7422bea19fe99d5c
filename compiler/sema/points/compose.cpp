// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/points/compose.hpp"

#include <algorithm>

#include "compiler/syntax/build.hpp"
#include "compiler/syntax/walk.hpp"

namespace tapvm {
namespace {

bool writes(const Stmt& body, const std::string& name) {
  bool found = false;
  for_each_expr(body, [&](const Expr& expr) {
    found = found || (is_store(expr) && variable_of(expr).text == name);
  });
  return found;
}

// Marks the variables as global, so that the resolver refuses any other.
Stmt guard(Expr condition) {
  for_each_expr(condition, [](Expr& expr) {
    if (is_store(expr) || expr.kind == ExprKind::kCall || is_target_chain(expr)) {
      throw CompileError(expr.location, "a probe condition can only read global variables")
          .hint("test anything else in the handler: if (...) next");
    }
    if (expr.kind == ExprKind::kVariable) expr.number = kMustBeGlobal;
  });
  const Location location = condition.location;
  return build::branch(build::unary(Op::kNot, std::move(condition), location),
                       build::statement(StmtKind::kNext, {}, {}, location));
}

// A global that the code updates or indexes is the script's own: in `global n; probe syscall.* {
// n++ }` it is not select's first argument.
std::set<std::string, std::less<>> variables_to_set(const Stmt& code, Library& library) {
  std::set<std::string, std::less<>> names;
  std::vector<std::string_view> kept_in;
  for_each_expr(code, [&](const Expr& expr) {
    if (expr.kind == ExprKind::kVariable) names.insert(expr.text);
    if (is_store(expr) || expr.kind == ExprKind::kElement || expr.kind == ExprKind::kContains) {
      kept_in.emplace_back(variable_of(expr).text);
    }
  });
  for (const std::string_view name : kept_in) {
    const auto is_users = [&](const GlobalDecl* decl) {
      return !library.is_builtin(decl->location.file);
    };
    if (std::ranges::any_of(library.globals(name), is_users)) names.erase(std::string(name));
  }
  return names;
}

// Stands where the innermost alias does.
Stmt site_prologue(const Stmt& rest, const Derivation& derivation, Library& library,
                   bool every_variable) {
  const TargetScope* scope = derivation.sites.front().scope.get();
  if (scope == nullptr) return {};
  const Wanted wanted{every_variable, variables_to_set(rest, library)};
  const Location location =
      derivation.aliases.empty() ? derivation.location : derivation.aliases.back()->location;
  Stmt code = build::block(scope->prologue(wanted));
  for_each_stmt(code, [&](Stmt& stmt) { stmt.location = location; });
  for_each_expr(code, [&](Expr& expr) { expr.location = location; });
  return code;
}

}  // namespace

Stmt compose_handler(const ProbeDecl& probe, const Derivation& derivation, Library& library,
                     bool every_variable) {
  Stmt code = build::block({}, probe.location);
  const auto& aliases = derivation.aliases;
  for (const Expr* condition : derivation.conditions) code.body.push_back(guard(*condition));
  for (auto alias = aliases.rbegin(); alias != aliases.rend(); ++alias) {
    code.body.push_back((*alias)->prologue);
  }
  code.body.push_back(probe.body);
  for (const AliasDecl* alias : aliases) code.body.push_back(alias->epilogue);
  if (Stmt first = site_prologue(code, derivation, library, every_variable); !first.empty()) {
    code.body.insert(code.body.begin() + std::ssize(derivation.conditions), std::move(first));
  }
  for_each_expr(code, [&](Expr& expr) {
    if (expr.kind == ExprKind::kProbeWrite) expr.number = writes(probe.body, expr.text) ? 1 : 0;
  });
  return code;
}

}  // namespace tapvm
