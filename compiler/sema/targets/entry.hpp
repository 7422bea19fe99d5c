// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/diagnostics/diagnostic.hpp"
#include "compiler/sema/model/program.hpp"

namespace tapvm {

// Moves each kEntry of a typed program into its handler's entry body, and leaves a kEntrySlot.
void hoist_entry_values(Program& program, Diagnostics& diagnostics);

}  // namespace tapvm
