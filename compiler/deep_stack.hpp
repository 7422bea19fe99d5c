// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>

namespace tapvm {

// Runs `work` to its end on a stack that holds any recursion over a tree of limits::kNesting
// levels, whatever the caller's stack is. Only the pages that it touches cost memory.
void run_on_deep_stack(const std::function<void()>& work);

}  // namespace tapvm
