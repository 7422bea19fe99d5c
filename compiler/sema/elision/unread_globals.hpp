// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// What becomes of globals that are written and never read.

#include "compiler/sema/model/context.hpp"
#include "compiler/sema/model/program.hpp"

namespace tapvm {

// The library's go, with the code that wrote them and the library's probes that did nothing else.
void drop_unread_library_globals(Program& program, const SemaContext& context);

// The user's are printed when the script ends. `program` has its types, and so has what is added.
void print_unread_user_globals(Program& program, const SourceManager& sources);

}  // namespace tapvm
