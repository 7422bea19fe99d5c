// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

namespace tapvm::loader {

// For --notify: tells the service manager at $NOTIFY_SOCKET that the probes are armed.
// Throws if it cannot.
void notify_ready();

}  // namespace tapvm::loader
