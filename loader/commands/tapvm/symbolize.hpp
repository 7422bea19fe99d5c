// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <span>
#include <string>

#include "loader/base/messages.hpp"
#include "loader/output/files/options.hpp"

namespace tapvm::loader {

// --symbolize: writes a stored pprof profile again, with the names of the programs that are at or
// under `places` and have its build ids. Returns the exit status.
int symbolize(const std::string& profile, std::span<const std::string> places, OutputOptions output,
              Messages& messages);

}  // namespace tapvm::loader
