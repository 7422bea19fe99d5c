// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/probes/values/scope.hpp"

namespace tapvm::probes {

// Knows a tracepoint's arguments. It serves one site, and tells that how many words to keep.
ScopePtr make_trace_scope(target::Target& target, target::Object& object,
                          target::Tracepoint tracepoint);

}  // namespace tapvm::probes
