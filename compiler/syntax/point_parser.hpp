// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

#include "compiler/syntax/cursor.hpp"
#include "compiler/syntax/script.hpp"

namespace tapvm {

// Reads a comma-separated list of probe points, and multiplies out its braces. `budget` is how many
// more points the file may have.
std::vector<ProbePoint> parse_probe_points(Cursor& cursor, std::size_t& budget);

}  // namespace tapvm
