// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Removes the code of one body whose value nothing uses and that has no effect. This is part of the
// language, not an optimization: what is removed need not resolve, have types, or run without
// fault.

#include <vector>

#include "compiler/sema/elision/effects.hpp"
#include "compiler/sema/model/context.hpp"

namespace tapvm {

struct ElisionRules {
  const SemaContext& context;
  const std::vector<FunctionTraits>& traits;
  bool warn = false;  // About what goes from the user's own code.
  bool is_function = false;
  const std::vector<bool>* unread_globals = nullptr;  // Stores into these have no effect.
};

void elide(Body& body, const ElisionRules& rules);

}  // namespace tapvm
