// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/diagnostics/diagnostic.hpp"
#include "compiler/sema/model/program.hpp"

namespace tapvm {

// Deals with what inference left open. A value without a type is an error; a function without one
// yields nothing; what is never looked at becomes a long. Every print gets its format.
void complete_types(Program& program, Diagnostics& diagnostics);

}  // namespace tapvm
