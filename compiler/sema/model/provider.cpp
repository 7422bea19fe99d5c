// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/model/provider.hpp"

#include <fmt/core.h>

namespace tapvm {

Expr TargetScope::store(const TargetExpression& place, Op op, Expr value,
                        Temporaries& temporaries) const {
  Assignment assignment{op, std::move(value), temporaries};
  TargetExpression assigned = place;
  assigned.assignment = &assignment;
  Expr code = expand(assigned, temporaries);
  if (!assignment.is_done) throw CompileError("this cannot be assigned to");
  if (code.kind == ExprKind::kEntry) {
    throw CompileError(
        fmt::format("{} cannot be written once the function has returned", place.name))
        .hint("write it in a probe on the entry, or cast what @entry() has kept");
  }
  return code;
}

}  // namespace tapvm
