// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/ir/ir.hpp"

namespace tapvm::ir {

// Simplifies an instruction by its constant inputs alone. Returns whether it did.
bool fold(Instruction& instruction, StringPool& strings);

}  // namespace tapvm::ir
