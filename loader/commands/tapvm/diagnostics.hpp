// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/compiler.hpp"
#include "loader/base/messages.hpp"

namespace tapvm::loader {

// Shows the compiler's errors and warnings.
void report_diagnostics(const CompileResult& result, Messages& messages);

}  // namespace tapvm::loader
