// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

#include "compiler/target/architectures/architecture.hpp"
#include "compiler/target/model/facts.hpp"

namespace tapvm::target {

/// Where the calling convention has each parameter at a function's first instruction.
/// With `soft_float`, ARM passes floating-point values as it does integers.
[[nodiscard]] std::vector<Location> argument_locations(const Architecture& architecture,
                                                       Type result,
                                                       const std::vector<Variable>& parameters,
                                                       bool soft_float = false);

/// Where it has the result once the function has returned.
[[nodiscard]] Location result_location(const Architecture& architecture, Type result,
                                       bool soft_float = false);

}  // namespace tapvm::target
