// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Paths as the target sees them. `root` is the sysroot, or "".

#include <string>
#include <string_view>
#include <vector>

namespace tapvm::target {

/// Makes a path absolute. One that leads from the working directory into the sysroot loses that.
[[nodiscard]] std::string absolute_path(const std::string& root, const std::string& path);
/// An absolute path without `..` and links. Absolute links stay within the sysroot.
[[nodiscard]] std::string real_path(const std::string& root, const std::string& path);
/// The parts between separators, without empty ones.
[[nodiscard]] std::vector<std::string> split_at(std::string_view text, char separator);
/// Without the last slash.
[[nodiscard]] std::string directory_of(const std::string& path);

}  // namespace tapvm::target
