// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/ir/ir.hpp"

namespace tapvm::ir {

// Keeps what a script does, errors included, but for how much of its budget and nesting it uses.
// The time taken is linear in the size of the module.
void optimize(Module& module, const SourceManager& sources);

}  // namespace tapvm::ir
