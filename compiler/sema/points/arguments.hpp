// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// What providers take from a probe point as it is written.

#include <cstdint>

#include "compiler/sema/model/site.hpp"
#include "compiler/syntax/script.hpp"

namespace tapvm {

// The component's number. Throws CompileError if that is out of range.
std::int64_t argument_within(const Component& component, std::int64_t least, std::int64_t most);

// A site that is named after the point, and that the kernel may refuse if the point is optional.
Site site_for(const ProbePoint& point);

}  // namespace tapvm
