// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/ir/ir.hpp"
#include "compiler/sema/model/program.hpp"

namespace tapvm::ir {

// Has the loader name the backtraces in unread arrays. Where a user backtrace is only ever kept and
// then named, takes it as a placed stack, which tells files apart and may be completed later. This
// changes what a script prints, so it is done with or without optimization.
void place_stacks(Module& module, const Program& program);

}  // namespace tapvm::ir
