// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "loader/output/stacks/stack_profile.hpp"

namespace tapvm::loader {

// An SVG document that needs no other file. The stacks must be printable.
std::string draw_flame_graph(const Stacks& stacks);

}  // namespace tapvm::loader
