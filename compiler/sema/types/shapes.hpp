// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/diagnostics/diagnostic.hpp"
#include "compiler/sema/model/program.hpp"

namespace tapvm {

// Works out from its uses how many keys each global has (their types stay unknown), whether it is
// an aggregate, and which histogram and variance it keeps. Reports uses that disagree, and anything
// that stands where it cannot: a value as a place, a local as an array, a stray `*` or histogram.
void settle_shapes(Program& program, Diagnostics& diagnostics);

}  // namespace tapvm
