// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/targets/entry.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bytecode/format/image.h"
#include "compiler/sema/model/uses.hpp"
#include "compiler/syntax/build.hpp"
#include "compiler/syntax/walk.hpp"

namespace tapvm {
namespace {

// Whether evaluating it twice could differ from evaluating it once.
bool may_act(const Expr& value) {
  bool found = false;
  for_each_expr(value, [&](const Expr& expr) {
    found = found || is_store(expr) || expr.kind == ExprKind::kCall ||
            expr.kind == ExprKind::kIntrinsic;
  });
  return found;
}

void hoist(Expr& entry, Handler& handler) {
  std::vector<Stmt>& saves = handler.entry.code.body;
  Expr& value = entry.operands[0];
  const auto saved = std::find_if(saves.begin(), saves.end(), [&](const Stmt& save) {
    return same_value(save.expressions[0].operands[1], value) && !may_act(value);
  });
  const Expr slot{.kind = ExprKind::kEntrySlot,
                  .type = entry.type,
                  .index = static_cast<std::uint32_t>(saved - saves.begin()),
                  .location = entry.location};
  if (saved == saves.end()) {
    if (saves.size() == TVM_MAX_ENTRY_SLOTS) {
      throw CompileError(entry.location,
                         fmt::format("a return probe can keep at most {} values from the entry",
                                     TVM_MAX_ENTRY_SLOTS));
    }
    Expr save = build::assign(slot, std::move(value), entry.location);
    save.type = slot.type;
    saves.push_back(build::evaluate(std::move(save)));
    handler.entry_slots.push_back(slot.type);
  }
  entry = slot;
}

// The handler's locals do not exist yet when the function is entered.
void check_locals(const Body& entry, Diagnostics& diagnostics) {
  std::vector<bool> written(entry.locals.size());
  for_each_use(entry.code, [&](const Expr& variable, Use use) {
    if (variable.scope != Scope::kLocal) return;
    if (use.writes) written[variable.index] = true;
    if (written[variable.index]) return;
    diagnostics.error(variable.location,
                      fmt::format("'{}' has no value yet when the function is entered, which is "
                                  "when this expression is evaluated",
                                  variable.text),
                      "put only the part that needs the entry inside @entry()");
  });
}

}  // namespace

void hoist_entry_values(Program& program, Diagnostics& diagnostics) {
  for (Handler& handler : program.handlers) {
    for_each_expr(handler.body.code, [&](Expr& expr) {
      if (expr.kind == ExprKind::kEntry) hoist(expr, handler);
    });
    if (handler.entry_slots.empty()) continue;
    handler.entry.locals = handler.body.locals;
    handler.entry.code.location = handler.location;
    check_locals(handler.entry, diagnostics);
  }
  for_each_body(program, [&](const Body& body) {
    for_each_expr(body.code, [&](const Expr& expr) {
      if (expr.kind != ExprKind::kEntry) return;
      diagnostics.error(expr.location, "only the handler itself can see values from the entry",
                        "read it in the return probe, and pass it as an argument");
    });
  });
}

}  // namespace tapvm
