// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Drops what nothing names any longer, and renumbers the rest.

#include "compiler/sema/model/program.hpp"

namespace tapvm {

// The first `parameters` locals stay.
void prune_locals(Body& body, std::size_t parameters = 0);

// Functions that no handler reaches, then locals and globals. A user's scalar stays if its type is
// known, so that it can still be set by name.
void prune_program(Program& program, const SourceManager& sources);

}  // namespace tapvm
