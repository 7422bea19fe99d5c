// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <string>

namespace tapvm::target {

/// The system of each of the running kernel's tracepoints, which BTF does not record. It is empty
/// for a user who may neither read tracefs nor mount it.
[[nodiscard]] std::map<std::string, std::string> running_trace_systems();

}  // namespace tapvm::target
