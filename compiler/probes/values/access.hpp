// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// What every scope does with a variable, once it knows where that is.

#include <string>

#include "compiler/probes/values/place.hpp"

namespace tapvm::probes {

// Applies to a root all that the script wrote around it.
Expr evaluate(Reader& reader, Place root, const TargetExpression& expression);

// Throws if the script wrote `&`, `->` or `[]` around the root.
void require_bare(const TargetExpression& expression);

// For -L: "$file:struct file*".
std::string listed(const target::Variable& variable);

}  // namespace tapvm::probes
