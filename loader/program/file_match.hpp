// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "loader/program/program.hpp"

namespace tapvm::loader {

// Throws unless each program and library that the script was compiled for is here, unchanged.
// A breakpoint at an offset from another build could land inside an instruction.
void require_matching_files(const Program& program);

}  // namespace tapvm::loader
