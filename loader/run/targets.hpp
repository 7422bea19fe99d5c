// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The options that choose whom to trace: -x, --cgroup and --name.

#include "loader/run/run.hpp"

namespace tapvm::loader {

// Throws if they contradict the other options, or could choose nobody on any machine.
void check_target_options(const RunOptions& options);
// Throws if a process or cgroup is not on this machine. Replaces a thread by its process.
void settle_targets(RunOptions& options, Messages& messages);
// A script that never asks about its targets traces the whole machine.
void warn_if_targets_are_unused(const Program& program, const RunOptions& options,
                                Messages& messages);

}  // namespace tapvm::loader
