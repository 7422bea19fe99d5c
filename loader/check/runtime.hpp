// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "loader/check/checklist.hpp"
#include "loader/run/run.hpp"

namespace tapvm::loader {

// Throws if there are options that --check would ignore.
void require_only_check(const RunOptions& options);

// What it takes to run a compiled script on this machine: the module, its engines and probe kinds.
// Loads the module if need be, and starts no probe.
void check_runtime(Checklist& list);

}  // namespace tapvm::loader
