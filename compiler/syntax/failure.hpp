// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// A fault kept in the tree as a kFailure node. Code that is unused, or that @defined rules out, may
// have faults; only those that are still in the tree when it is final are reported.

#include "compiler/diagnostics/diagnostic.hpp"
#include "compiler/syntax/tree.hpp"

namespace tapvm {

// A failure that `acts` stands for code with side effects, which is never dropped as unused.
Expr make_failure(const CompileError& error, bool acts);
bool failure_acts(const Expr& failure);
Diagnostic failure_diagnostic(const Expr& failure);

}  // namespace tapvm
