// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/sema/model/provider.hpp"

namespace tapvm {

// begin, end, error, never and the interval timers: the probe points that need no kernel facts.
void add_basic_providers(Providers& providers);

}  // namespace tapvm
