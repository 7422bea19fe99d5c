// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>

#include "compiler/diagnostics/source.hpp"

namespace tapvm::regex {

// The table that bytecode/runtime/regex.c runs; see doc/regex-tables.md.
// Throws CompileError at `location` if the pattern is malformed or too large.
std::string compile(std::string_view pattern, Location location);

}  // namespace tapvm::regex
