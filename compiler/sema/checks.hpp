// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/sema/model/context.hpp"
#include "compiler/sema/model/program.hpp"

namespace tapvm {

// The user's locals that nothing in `body` assigns. The first `parameters` count as assigned.
std::vector<const Local*> unassigned_locals(const Body& body, std::size_t parameters,
                                            const SourceManager& sources);

// A hint if the name is a function's, or one that bpftrace builds in; else "".
std::string meaning_of_unassigned(const std::string& name, Library& library);

// Warns of the user's variables that are read and never written.
void warn_of_oversights(const Program& program, const SemaContext& context);

// An array must not change while a foreach goes through it, in the loop or in any function called.
void check_foreach_stores(const Program& program, Diagnostics& diagnostics);

}  // namespace tapvm
