// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The functions that print named values. A script's own function of the same name hides each.

#include <string>
#include <vector>

#include "compiler/syntax/tree.hpp"

namespace tapvm {

std::vector<std::string> record_function_names();

// If `call` is one of them, makes it a kPrint with a meaning and returns true. Throws CompileError.
bool resolve_record_call(Expr& call);

}  // namespace tapvm
