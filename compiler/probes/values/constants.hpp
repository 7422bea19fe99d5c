// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "compiler/target/target.hpp"

namespace tapvm::probes {

// The value of a kernel macro that debug information does not record: one that the ABI fixes, or
// one that follows from the target's architecture or configuration.
std::optional<std::int64_t> macro_value(target::Target& target, std::string_view name);

}  // namespace tapvm::probes
