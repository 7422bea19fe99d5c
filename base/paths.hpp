// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Paths as a traced machine sees them. `root` is where this one has its files: a sysroot, or "".

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tapvm::base {

/// A path under /proc/ID/ or /proc/PID/task/ID/.
struct ProcessPath {
  std::uint32_t id = 0;
  std::string folder;  ///< Up to the id.
  std::string rest;    ///< What follows it, such as "/root/bin/sh".

  /// The path within the process's root, if it leads there.
  [[nodiscard]] std::optional<std::string> within_root() const;
  /// Whether it is one of the links that lead to what a process holds, whatever their text says.
  [[nodiscard]] bool is_handle() const;
};

[[nodiscard]] std::optional<ProcessPath> as_process_path(std::string_view path);

/// An absolute path without `..` and links, but for a process's handles. Absolute links stay within
/// the sysroot, and past such a handle within the process's root.
[[nodiscard]] std::string real_path(const std::string& root, const std::string& path);
/// Text that tells the file at a path from every other; "" if there is none.
[[nodiscard]] std::string identity_of(const std::string& path);
[[nodiscard]] bool is_same_file(const std::string& one, const std::string& other);

/// The parts between separators, without empty ones.
[[nodiscard]] std::vector<std::string> split_at(std::string_view text, char separator);
/// Without the last slash.
[[nodiscard]] std::string directory_of(const std::string& path);
[[nodiscard]] std::string_view file_name_of(std::string_view path);

}  // namespace tapvm::base
