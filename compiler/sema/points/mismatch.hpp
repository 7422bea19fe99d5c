// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "compiler/diagnostics/diagnostic.hpp"
#include "compiler/syntax/script.hpp"

namespace tapvm {

// Why `point` is none of the `forms`, which are the providers' patterns and the aliases' names.
CompileError explain_mismatch(const ProbePoint& point, const std::vector<std::string>& forms);

}  // namespace tapvm
