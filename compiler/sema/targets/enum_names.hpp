// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/sema/model/provider.hpp"

namespace tapvm {

// The code for a kEnumName whose operands are expanded. Throws CompileError.
Expr expand_enum_name(Expr naming, Temporaries& temporaries);

}  // namespace tapvm
