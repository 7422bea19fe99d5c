// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/sema/model/context.hpp"
#include "compiler/sema/model/program.hpp"

namespace tapvm {

// Turns the user's probes into handlers, and follows their names through the library, whose files
// bring probes of their own. The result is resolved and free of target expressions, but has no
// types yet, and may hold functions and globals that nothing reaches.
Program gather_program(const SemaContext& context);

}  // namespace tapvm
