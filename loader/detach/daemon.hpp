// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

namespace tapvm::loader {

// Forks a process that has no terminal, and none of the descriptors that this one inherited.
// Returns its process id here once it stands alone, and 0 there once this process has exited.
// There must be only one thread.
pid_t fork_daemon();

}  // namespace tapvm::loader
