// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/sema/points/expander.hpp"

namespace tapvm {

// The code that runs at a derivation's sites: a test of each condition, the prologues from the
// innermost alias outwards, the probe's own body, and the epilogues back inwards.
Stmt compose_handler(const ProbeDecl& probe, const Derivation& derivation);

}  // namespace tapvm
