// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/target/dwarf/dwarf_code.hpp"

namespace tapvm::target {

/// In optimized code, a compiler may give a variable its stack slot before the instructions that
/// fill it. This takes from such a variable the addresses that lead up to them.
void hide_unfilled_slots(ElfFile& file, const DwarfRoutine& routine, Frame& frame);

}  // namespace tapvm::target
