// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/diagnostics/diagnostic.hpp"
#include "compiler/sema/model/program.hpp"

namespace tapvm {

// Each @perf must name one `.counter` probe, and stand where a counter can be read.
void check_counters(const Program& program, Diagnostics& diagnostics);

}  // namespace tapvm
