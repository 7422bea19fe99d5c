// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/probes/values/scope.hpp"

namespace tapvm::probes {

// Knows a tracepoint's arguments. It serves one site, and tells that how many words to keep. If
// they are `numbered`, the arguments are $arg1 and so on, and there is no system.
ScopePtr make_trace_scope(target::Target& target, target::Object& object,
                          target::Tracepoint tracepoint, bool numbered);

// From the debug information, or else from the running kernel; "" if neither tells.
std::string system_of(target::Target& target, const target::Tracepoint& tracepoint);

}  // namespace tapvm::probes
