// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/compiler.hpp"
#include "compiler/syntax/conditionals.hpp"

namespace tapvm {

// The version of SystemTap whose language this is.
inline constexpr std::string_view kLanguageVersion = "5.6";

// Answers the preprocessor's questions. It refers to both arguments.
ConditionLookup make_condition_lookup(const CompileOptions& options, target::Target& target);

}  // namespace tapvm
