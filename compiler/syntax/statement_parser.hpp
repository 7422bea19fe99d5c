// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/syntax/expression_parser.hpp"

namespace tapvm {

enum class BodyKind : std::uint8_t { kProbe, kFunction };

// Reads the `{ ... }` of a probe, an alias or a function.
Stmt parse_body(Cursor& cursor, BodyKind kind);

}  // namespace tapvm
