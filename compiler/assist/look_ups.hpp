// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// What -l and -L ask of the target, apart from probe points.

#include <string>

#include "compiler/sema/points/search.hpp"
#include "compiler/target/target.hpp"

namespace tapvm::assist {

// The loaded modules, and the program of -c or -x. Opening every module would take too long.
SearchReach search_reach(target::Target& target);

// Whether it starts with `struct`, `union`, `enum` or `typedef`.
bool names_a_type(const std::string& text);
// `text` may end with a module or a program.
std::string list_named_type(target::Target& target, const std::string& text);

}  // namespace tapvm::assist
