// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "compiler/diagnostics/bpftrace.hpp"
#include "compiler/diagnostics/text.hpp"
#include "compiler/sema/model/uses.hpp"
#include "compiler/syntax/walk.hpp"

namespace tapvm {
namespace {

void warn_of_unassigned_locals(const Body& body, std::size_t parameters, const Program& program,
                               const SemaContext& context) {
  for (const Local* local : unassigned_locals(body, parameters, context.sources)) {
    if (context.diagnostics.full(Severity::kWarning)) return;
    std::vector<std::string> names;
    for (const Local& other : body.locals) names.push_back(other.name);
    for (const Global& global : program.globals) names.push_back(global.name);
    const std::string known = meaning_of_unassigned(local->name, context.library);
    context.diagnostics.warning(local->location,
                                fmt::format("local variable '{}' is never assigned", local->name),
                                known.empty() ? suggest(local->name, names) : known);
  }
}

class ForeachChecker {
 public:
  ForeachChecker(const Program& program, Diagnostics& diagnostics)
      : diagnostics_(diagnostics),
        callers_(program.functions.size()),
        writers_(program.globals.size()) {
    for (std::uint32_t i = 0; i < program.functions.size(); ++i) {
      const Stmt& code = program.functions[i].body.code;
      for_each_expr(code, [&](const Expr& expr) {
        if (expr.kind == ExprKind::kCall) callers_[expr.index].push_back(i);
      });
      for_each_use(code, [&](const Expr& variable, Use use) {
        if (variable.scope == Scope::kGlobal && use.writes) writers_[variable.index].push_back(i);
      });
    }
  }

  void check(const Stmt& stmt) {
    if (!walked_.empty()) check_expressions(stmt);
    const Expr* array = nullptr;
    if (stmt.kind == StmtKind::kForeach && stmt.expressions[0].kind != ExprKind::kHistogram) {
      array = &variable_of(stmt.expressions[kForeachSource]);
    }
    const bool outermost = array != nullptr && walked_.emplace(array->index, array).second;
    for (const Stmt& inner : stmt.body) check(inner);
    if (outermost) walked_.erase(array->index);
  }

 private:
  void check_expressions(const Stmt& stmt) {
    if (stmt.kind == StmtKind::kDelete) check_store(variable_of(stmt.expressions[0]));
    for (const Expr& part : stmt.expressions) {
      for_each_expr(part, [&](const Expr& expr) {
        if (is_store(expr)) check_store(variable_of(expr));
        if (expr.kind == ExprKind::kCall) check_call(expr);
      });
    }
  }

  void check_store(const Expr& variable) {
    const auto found = walked_.find(variable.index);
    if (variable.scope != Scope::kGlobal || found == walked_.end()) return;
    report(variable.location, "this", *found->second);
  }

  void check_call(const Expr& call) {
    for (const auto& [index, array] : walked_) {
      if (!writers_[index].empty() && changers(index)[call.index]) {
        report(call.location, fmt::format("'{}'", call.text), *array);
      }
    }
  }

  // By function: whether calling it can change the global.
  const std::vector<bool>& changers(std::uint32_t global) {
    const auto [entry, added] = changers_.try_emplace(global, callers_.size());
    std::vector<std::uint32_t> work;
    if (added) work = writers_[global];
    while (!work.empty()) {
      const std::uint32_t function = work.back();
      work.pop_back();
      if (entry->second[function]) continue;
      entry->second[function] = true;
      work.insert(work.end(), callers_[function].begin(), callers_[function].end());
    }
    return entry->second;
  }

  void report(Location location, std::string_view culprit, const Expr& array) {
    diagnostics_.add({Severity::kError,
                      location,
                      fmt::format("{} changes '{}' inside a foreach over it", culprit, array.text),
                      {"note the keys in another array, and make the changes after the loop"},
                      {{array.location, "the loop is here"}}});
  }

  Diagnostics& diagnostics_;
  std::vector<std::vector<std::uint32_t>> callers_;  // By function.
  std::vector<std::vector<std::uint32_t>> writers_;  // By global: the functions that store into it.
  std::map<std::uint32_t, std::vector<bool>> changers_;
  std::map<std::uint32_t, const Expr*> walked_;  // The arrays of the enclosing loops.
};

}  // namespace

std::string meaning_of_unassigned(const std::string& name, Library& library) {
  const auto takes_nothing = [](const FunctionDecl* decl) {
    return decl->parameters.empty() && !decl->is_private;
  };
  return std::ranges::any_of(library.functions(name), takes_nothing)
             ? fmt::format("that is a function: write {}()", name)
             : bpftrace_variable_hint(name);
}

std::vector<const Local*> unassigned_locals(const Body& body, std::size_t parameters,
                                            const SourceManager& sources) {
  std::vector<bool> written(parameters, true);
  written.resize(body.locals.size());
  for_each_use(body.code, [&](const Expr& variable, Use use) {
    if (is_local(variable) && use.writes) written[variable.index] = true;
  });
  std::vector<const Local*> found;
  for (std::size_t i = 0; i < written.size(); ++i) {
    if (!written[i] && !sources.in_library(body.locals[i].location))
      found.push_back(&body.locals[i]);
  }
  return found;
}

void warn_of_oversights(const Program& program, const SemaContext& context) {
  for (const Function& function : program.functions) {
    warn_of_unassigned_locals(function.body, function.arity, program, context);
  }
  for (const Handler& handler : program.handlers) {
    warn_of_unassigned_locals(handler.body, 0, program, context);
  }
  const std::vector<Use> uses = global_uses(program);
  for (std::size_t i = 0; i < uses.size(); ++i) {
    const Global& global = program.globals[i];
    if (!uses[i].reads || uses[i].writes || global.initial.present() ||
        context.sources.in_library(global.location)) {
      continue;
    }
    context.diagnostics.warning(global.location,
                                fmt::format("global variable '{}' is never assigned", global.name));
  }
}

void check_foreach_stores(const Program& program, Diagnostics& diagnostics) {
  ForeachChecker checker(program, diagnostics);
  for_each_body(program, [&](const Body& body) { checker.check(body.code); });
}

}  // namespace tapvm
