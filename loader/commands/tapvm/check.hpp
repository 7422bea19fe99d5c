// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "loader/check/checklist.hpp"
#include "loader/commands/tapvm/options.hpp"

namespace tapvm::loader {

// What the compiler has to go by: the kernel's options, debug sources and a native toolchain.
void check_compiling(const TapvmOptions& options, Checklist& list);

// --check. Returns the exit status.
int check_this_machine(const TapvmOptions& options, Messages& messages);

}  // namespace tapvm::loader
