// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/sema/model/provider.hpp"
#include "compiler/target/target.hpp"

namespace tapvm {

// Adds the probe points that need a kernel and sets the global scope. Asks nothing of the target
// yet.
void add_kernel_providers(Providers& providers, target::Target& target, bool guru);

}  // namespace tapvm
