// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/sema/model/context.hpp"
#include "compiler/sema/model/program.hpp"

namespace tapvm {

// Runs sema's passes over the user's scripts. Faults are reported or thrown as CompileError; after
// either, the result is of no use.
Program elaborate(const SemaContext& context);

}  // namespace tapvm
