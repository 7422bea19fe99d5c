// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The processes that are targets now. The module follows them from when a script is loaded.

#include <cstdint>
#include <string>
#include <vector>

#include "base/process.hpp"

namespace tapvm::base {

struct TargetChoice {
  std::vector<std::uint32_t> pids{};   ///< -x
  std::vector<std::string> cgroups{};  ///< --cgroup
  std::vector<std::string> names{};    ///< --name

  [[nodiscard]] std::size_t size() const { return pids.size() + cgroups.size() + names.size(); }
  /// Whether processes can come to be chosen.
  [[nodiscard]] bool is_open() const { return size() > pids.size(); }
};

/// The folder of a cgroup v2, given as that or as /proc/PID/cgroup names it; it need not exist.
/// "" if no such cgroups are mounted.
[[nodiscard]] std::string folder_of_cgroup(const MachineFiles& machine, const std::string& cgroup);

struct Targets {
  /// Of those that have the same files, only one is here.
  std::vector<Process> processes;
  /// So many of them, at the start, are chosen themselves. The rest descend from one of -x.
  std::size_t chosen = 0;

  static Targets look_at(const MachineFiles& machine, const TargetChoice& choice);
};

}  // namespace tapvm::base
