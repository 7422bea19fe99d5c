// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string_view>

#include "compiler/target/stacks/unwind_rules.hpp"

namespace tapvm::target {

/// Adds rules for a Thumb function. `at_calls`, its rule from .ARM.exidx, is given only to calls
/// and to instructions at which the stack is known to be as deep. Those with an untouched stack get
/// a leaf's rule, and the rest none.
void follow_thumb_code(std::string_view code, Address start, const UnwindRule& at_calls,
                       UnwindRules& rules);

}  // namespace tapvm::target
