// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// What could be written at a place in a script, for an editor.

#include <vector>

#include "compiler/sema/model/context.hpp"

namespace tapvm {

// The forms of the built-in points, and the aliases.
std::vector<TypedName> point_names(const SemaContext& context);
// Those that every site of a probe has.
std::vector<TypedName> variable_names(const ProbeDecl& probe, const SemaContext& context);
// The members of what the handler's last statement points to, or if it has none the one before.
std::vector<TypedName> member_names(const ProbeDecl& probe, const SemaContext& context);

}  // namespace tapvm
