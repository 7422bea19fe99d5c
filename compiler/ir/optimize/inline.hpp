// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/ir/ir.hpp"

namespace tapvm::ir {

// Appends to `caller` a copy of `callee` that does what `call` does. What fails inside the library
// is given the location of the call, which is of more use to a script's author.
void append_inlined(Function& caller, const Instruction& call, const Function& callee,
                    const SourceManager& sources);

}  // namespace tapvm::ir
