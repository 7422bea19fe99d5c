// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/ir/ir.hpp"
#include "compiler/sema/model/program.hpp"

namespace tapvm::ir {

// Where a loop tests its condition. At the foot saves a jump in each round, but needs a second
// copy of the test before the loop.
enum class LoopTest : std::uint8_t { kAtHead, kAtFoot };

// The module points into `program`. Throws CompileError for a bad regular expression.
Module lower(const Program& program, LoopTest loop_test);

// A global as the file describes it, but for its name, lock and initial value.
tvm_global layout_of(const Global& global);

}  // namespace tapvm::ir
