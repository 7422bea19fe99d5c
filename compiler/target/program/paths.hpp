// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Paths as the target sees them. `root` is the sysroot, or "".

#include <string>

#include "base/paths.hpp"

namespace tapvm::target {

/// Makes a path absolute. One that leads from the working directory into the sysroot loses that.
[[nodiscard]] std::string absolute_path(const std::string& root, const std::string& path);

using base::directory_of;
using base::real_path;
using base::split_at;

}  // namespace tapvm::target
