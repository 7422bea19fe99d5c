// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/elision/prune.hpp"

#include "compiler/sema/elision/effects.hpp"
#include "compiler/sema/model/uses.hpp"
#include "compiler/syntax/walk.hpp"

namespace tapvm {
namespace {

// Keeps the chosen items in order, and returns the new index of each old one.
template <typename Item>
std::vector<std::uint32_t> compact(std::vector<Item>& items, const std::vector<bool>& keep) {
  std::vector<std::uint32_t> renumbered(items.size());
  std::vector<Item> kept;
  for (std::size_t i = 0; i < items.size(); ++i) {
    renumbered[i] = static_cast<std::uint32_t>(kept.size());
    if (keep[i]) kept.push_back(std::move(items[i]));
  }
  items = std::move(kept);
  return renumbered;
}

void prune_functions(Program& program) {
  std::vector<bool> reached(program.functions.size());
  std::vector<const Body*> work;
  for (const Handler& handler : program.handlers)
    work.insert(work.end(), {&handler.body, &handler.entry});
  while (!work.empty()) {
    const Body* body = work.back();
    work.pop_back();
    for_each_expr(body->code, [&](const Expr& expr) {
      if (expr.kind != ExprKind::kCall || reached[expr.index]) return;
      reached[expr.index] = true;
      work.push_back(&program.functions[expr.index].body);
    });
  }
  const std::vector<std::uint32_t> renumbered = compact(program.functions, reached);
  for_each_body(program, [&](Body& body) {
    for_each_expr(body.code, [&](Expr& expr) {
      if (expr.kind == ExprKind::kCall) expr.index = renumbered[expr.index];
    });
  });
}

void prune_globals(Program& program, const SourceManager& sources) {
  std::vector<bool> keep;
  for (const Global& global : program.globals) {
    const bool typed = global.type == Type::kLong || global.type == Type::kString;
    keep.push_back(!sources.in_library(global.location) &&
                   (global.initial.present() || (typed && global.keys.empty())));
  }
  std::vector<Expr*> variables;
  for_each_body(program, [&](Body& body) {
    for_each_expr(body.code, [&](Expr& expr) {
      if (is_global(expr)) variables.push_back(&expr);
    });
  });
  for (const Expr* variable : variables) keep[variable->index] = true;
  const std::vector<std::uint32_t> renumbered = compact(program.globals, keep);
  for (Expr* variable : variables) variable->index = renumbered[variable->index];
}

}  // namespace

void prune_locals(Body& body, std::size_t parameters) {
  std::vector<bool> keep(parameters, true);
  keep.resize(body.locals.size());
  for_each_expr(body.code, [&](const Expr& expr) {
    if (is_local(expr)) keep[expr.index] = true;
  });
  const std::vector<std::uint32_t> renumbered = compact(body.locals, keep);
  for_each_expr(body.code, [&](Expr& expr) {
    if (is_local(expr)) expr.index = renumbered[expr.index];
  });
}

void prune_program(Program& program, const SourceManager& sources) {
  prune_functions(program);
  for (Function& function : program.functions) prune_locals(function.body, function.arity);
  for (Handler& handler : program.handlers) {
    prune_locals(handler.body);
    prune_locals(handler.entry);
  }
  prune_globals(program, sources);
}

}  // namespace tapvm
