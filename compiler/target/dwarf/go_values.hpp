// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/target/dwarf/dwarf_types.hpp"

namespace tapvm::target {

/// Go lists a function's results among its parameters.
[[nodiscard]] bool is_go_result(Dwarf_Die parameter);
/// Gives the frame of a Go function its result, and corrects the places of its variables.
void mend_go_frame(DwarfTypes& types, Dwarf_Die function, Frame& frame);

}  // namespace tapvm::target
