// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The second stage of preprocessing: `%( CONDITION %? TOKENS %: TOKENS %)`.

#include <functional>
#include <string>
#include <string_view>

#include "compiler/syntax/token.hpp"

namespace tapvm {

// The value of a name that a condition may test: "arch", "kernel_v", "CONFIG_SMP"... It is asked
// only if the answer matters, and may throw CompileError.
using ConditionLookup = std::function<std::string(const Token& name)>;

// Passes any `@define` through whole, so that it can be used on a library of macros.
Tokens select_conditionals(Tokens tokens, const ConditionLookup& lookup);

}  // namespace tapvm
