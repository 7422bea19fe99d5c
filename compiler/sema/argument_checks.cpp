// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/argument_checks.hpp"

#include <algorithm>
#include <vector>

#include "bytecode/format/image.h"
#include "compiler/sema/model/uses.hpp"
#include "compiler/syntax/build.hpp"
#include "compiler/syntax/walk.hpp"

namespace tapvm {
namespace {

bool is_argument_check(const Expr& expr) {
  return expr.kind == ExprKind::kIntrinsic && expr.index == TVM_INTRINSIC_has_arguments;
}

// By function: whether it checks, or calls one that does.
std::vector<bool> functions_that_check(const Program& program) {
  std::vector<std::vector<std::uint32_t>> callers(program.functions.size());
  std::vector<std::uint32_t> work;
  for (std::uint32_t i = 0; i < program.functions.size(); ++i) {
    for_each_expr(program.functions[i].body.code, [&](const Expr& expr) {
      if (expr.kind == ExprKind::kCall) callers[expr.index].push_back(i);
      if (is_argument_check(expr)) work.push_back(i);
    });
  }
  std::vector<bool> checks(callers.size());
  while (!work.empty()) {
    const std::uint32_t function = work.back();
    work.pop_back();
    if (checks[function]) continue;
    checks[function] = true;
    work.insert(work.end(), callers[function].begin(), callers[function].end());
  }
  return checks;
}

bool checks_arguments(const Body& body, const std::vector<bool>& functions) {
  bool found = false;
  for_each_expr(body.code, [&](const Expr& expr) {
    found |= is_argument_check(expr) || (expr.kind == ExprKind::kCall && functions[expr.index]);
  });
  return found;
}

bool may_lack_arguments(SiteKind kind) {
  const bool is_call = kind == SiteKind::kKprobe || kind == SiteKind::kUprobe ||
                       kind == SiteKind::kSyscall || kind == SiteKind::kSysreturn;
  return !is_call &&
         (tvm_probe_kinds[static_cast<std::size_t>(kind)].context & TVM_CONTEXT_REGISTERS) != 0;
}

}  // namespace

void settle_regparm(Program& program) {
  const auto found = std::ranges::find(program.globals, "__regparm", &Global::name);
  if (found == program.globals.end()) return;
  Expr global = build::variable(found->name, found->location);
  global.scope = Scope::kGlobal;
  global.index = static_cast<std::uint32_t>(found - program.globals.begin());
  Expr zero = build::number(0, found->location);
  global.type = zero.type = Type::kLong;
  if (!global_uses(program)[global.index].writes) {
    for_each_body(program, [&](Body& body) {
      for_each_expr(body.code, [&](Expr& expr) {
        if (is_global(expr) && expr.index == global.index) expr = zero;
      });
    });
    return;
  }
  Expr reset = build::assign(global, zero, found->location);
  reset.type = Type::kLong;
  for (Handler& handler : program.handlers) {
    if (!is_in_program(handler.sites.front().kind)) continue;
    for (Stmt* code : {&handler.body.code, &handler.entry.code}) {
      if (code->empty()) continue;
      const Location location = code->location;
      *code = build::block(build::list(build::evaluate(reset), std::move(*code)), location);
    }
  }
}

void settle_argument_checks(Program& program) {
  const std::vector<bool> functions = functions_that_check(program);
  bool can_fail = false;
  for (Handler& handler : program.handlers) {
    const bool in_body = checks_arguments(handler.body, functions);
    if (!in_body && !checks_arguments(handler.entry, functions)) continue;
    can_fail |= in_body && may_lack_arguments(handler.sites.front().kind);
    for (Site& site : handler.sites) {
      if (site.lacks_arguments) site.flags |= TVM_SITE_NO_ARGUMENTS;
      can_fail |= site.lacks_arguments;
    }
  }
  if (can_fail) return;
  for (Function& function : program.functions) {
    for_each_expr(function.body.code, [](Expr& expr) {
      if (!is_argument_check(expr)) return;
      expr = build::number(1, expr.location);
      expr.type = Type::kLong;
    });
  }
}

}  // namespace tapvm
