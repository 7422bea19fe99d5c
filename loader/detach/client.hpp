// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "loader/base/messages.hpp"
#include "loader/output/files/options.hpp"

namespace tapvm::loader {

// -A: shows a detached session's backlog and then its live output, until it ends or is detached
// again. Returns the exit status, which is the script's if it ends.
int attach_to_session(const std::string& name, const OutputOptions& output, Messages& messages);

// --dump: shows the backlog, and leaves both it and the session as they are.
int dump_session(const std::string& name, const OutputOptions& output, Messages& messages);

// --list: says which sessions are running, and which have ended with output that nobody has read.
int list_sessions(Messages& messages);

// -d: ends a detached session, or all of them for "*", and discards its unread output.
int remove_sessions(const std::string& name, Messages& messages);

}  // namespace tapvm::loader
