// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/diagnostics/diagnostic.hpp"
#include "compiler/sema/model/program.hpp"

namespace tapvm {

// Sets the type of every global, local, function result and expression, or leaves it unknown where
// nothing tells. Reports only conflicts. Shapes must be settled.
void infer_types(Program& program, const SourceManager& sources, Diagnostics& diagnostics);

}  // namespace tapvm
