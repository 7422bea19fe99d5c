// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/probes/values/scope.hpp"

namespace tapvm::probes {

// Knows the variables at a netfilter hook.
ScopePtr make_packet_scope(target::Target& target, int hook);

}  // namespace tapvm::probes
