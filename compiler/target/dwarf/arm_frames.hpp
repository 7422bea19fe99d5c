// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/target/dwarf/dies.hpp"

namespace tapvm::target {

/// GCC for 32-bit ARM misplaces the stack slots in its location lists. Corrects them where the
/// error is known, and otherwise removes them, so that the value is gone rather than wrong.
void mend_arm_frame(Dwarf_Die function, Address entry, Frame& frame);

}  // namespace tapvm::target
