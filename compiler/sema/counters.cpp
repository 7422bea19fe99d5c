// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/counters.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bytecode/format/image.h"
#include "compiler/diagnostics/text.hpp"
#include "compiler/sema/model/uses.hpp"
#include "compiler/syntax/walk.hpp"

namespace tapvm {
namespace {

bool reads_counter(const Expr& expr) {
  return expr.kind == ExprKind::kIntrinsic && expr.index == TVM_INTRINSIC_read_counter;
}

std::vector<std::string> counter_names(const Program& program, Diagnostics& diagnostics) {
  std::vector<std::string> names;
  for (const Handler& handler : program.handlers) {
    for (const Site& site : handler.sites) {
      if (!site.is_counter()) continue;
      if (std::ranges::count(names, site.function) != 0) {
        diagnostics.error(handler.location,
                          fmt::format("two counters are called {}", quote(site.function)),
                          "give each event a name of its own");
      } else if (names.size() == TVM_MAX_COUNTERS) {
        diagnostics.error(handler.location,
                          fmt::format("more than the limit of {} counters", TVM_MAX_COUNTERS));
      } else {
        names.push_back(site.function);
      }
    }
  }
  return names;
}

}  // namespace

void check_counters(const Program& program, Diagnostics& diagnostics) {
  const std::vector<std::string> names = counter_names(program, diagnostics);
  for_each_body(program, [&](const Body& body) {
    for_each_expr(body.code, [&](const Expr& expr) {
      if (!reads_counter(expr)) return;
      const std::string& name = expr.operands[0].text;
      if (std::ranges::count(names, name) != 0) return;
      const std::string similar = suggest(name, names);
      diagnostics.error(
          expr.location, fmt::format("there is no counter {}", quote(name)),
          similar.empty()
              ? fmt::format("declare it: probe perf.EVENT.counter({}) {{}}", quote(name))
              : similar);
    });
  });
  for (const Handler& handler : program.handlers) {
    const SiteKind kind = handler.sites.front().kind;
    if (is_in_program(kind) || kind == SiteKind::kNever) continue;
    for_each_expr(handler.body.code, [&](const Expr& expr) {
      if (!reads_counter(expr)) return;
      diagnostics.error(expr.location, "@perf works only in a probe on a program's code",
                        "elsewhere, sample the event with .sample(N) and count the hits");
    });
  }
}

}  // namespace tapvm
