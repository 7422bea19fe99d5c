// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/sema/points/expander.hpp"

namespace tapvm {

// The code that runs at a derivation's sites: a test of each condition, the prologues from the
// sites' own outwards, the probe's body, and the epilogues back inwards. The sites' prologue sets
// only the variables that the rest mentions, unless `every_variable`.
Stmt compose_handler(const ProbeDecl& probe, const Derivation& derivation, Library& library,
                     bool every_variable = false);

}  // namespace tapvm
