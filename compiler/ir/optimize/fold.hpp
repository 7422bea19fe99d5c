// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/ir/ir.hpp"

namespace tapvm::ir {

// MAXSTRINGLEN is chosen at load time, and cuts constants too. Shorter ones than this are never
// cut.
inline constexpr std::size_t kLeastStringSize = 16;

// Simplifies an instruction by its constant inputs alone. Returns whether it did.
bool fold(Instruction& instruction, StringPool& strings);

}  // namespace tapvm::ir
