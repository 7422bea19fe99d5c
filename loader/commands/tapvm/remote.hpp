// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

#include "loader/commands/tapvm/options.hpp"

namespace tapvm::loader {

std::vector<Flag> remote_flags(TapvmOptions& options);

// Throws if an option cannot be had on other machines, or only there.
void check_remote_options(const TapvmOptions& options);

// Does what the options ask on each device of --remote. Returns the exit status.
int run_remotely(TapvmOptions options, Messages& messages);

}  // namespace tapvm::loader
