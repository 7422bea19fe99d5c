// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Which handlers are hot: now, or in a run whose profile was saved. The program must be verified.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "loader/program/program.hpp"

namespace tapvm::loader {

// The handlers, with their entry handlers, whose sites together have at least `least` of `hits`.
// Those of begin, end and error probes are never hot.
std::vector<u32> hot_handlers(const Program& program, std::span<const u64> hits, u64 least);

// The text of a profile (doc/engines.md).
std::string write_profile(const Program& program, std::span<const tvm_site_report> reports);

// Throws if the profile is damaged or another program's. `name` is for messages.
std::vector<u32> hot_handlers_in_profile(const Program& program, std::string_view profile,
                                         const std::string& name);

}  // namespace tapvm::loader
