// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/ir/ir.hpp"

namespace tapvm::ir {

// Keeps backtraces in the form of bytecode/runtime/packed_stack.h on their way into the keys,
// elements and entry slots that hold nothing else, and unpacks them where their text is read.
void pack_stacks(Module& module);

}  // namespace tapvm::ir
