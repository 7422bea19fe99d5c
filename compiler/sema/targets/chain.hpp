// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/sema/model/context.hpp"

namespace tapvm {

// Takes apart a target chain whose inner expressions are expanded, and asks `scope` what it means.
// Throws CompileError.
Expr expand_chain(Expr chain, const TargetScope* scope, const TargetScope* global_scope,
                  Temporaries& temporaries);

// The same for an assignment, `++` or `--` whose first operand is such a chain.
Expr expand_store(Expr store, const TargetScope* scope, const TargetScope* global_scope,
                  Temporaries& temporaries);

// Makes the loads in `expr` yield 0 where they would fault.
void forgive_faults(Expr& expr);

}  // namespace tapvm
