// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/targets.hpp"
#include "compiler/target/model/facts.hpp"

namespace tapvm::target {

/// Among the consulted files, it means that the result depends on running processes.
inline constexpr char kProcesses[] = "/proc";

struct TargetOptions {
  std::string kernel;        ///< -r: a release, or a directory if it has a slash. Empty: running.
  std::string architecture;  ///< -a: needed only where no file tells; checked otherwise.
  std::string sysroot;       ///< --sysroot: put before every standard place.
  std::string index;         ///< --index. Without -r it may describe another machine's kernel,
  bool will_run = false;     ///< unless the script is to run here.
  std::string command{};     ///< -c: its program, which a bare `process` means,
  base::TargetChoice targets{};                    ///< or else those of these.
  std::optional<Source> source;                    ///< --facts: use this source and no other.
  std::function<void(const std::string&)> report;  ///< -v: which source answered.
  std::function<void(const std::string&)> warn;    ///< A file was found but refused.
  /// --remote: gets each path before it is first read, to copy it from the device into `sysroot`.
  std::function<void(const std::string&)> fetch{};
};

/// Called with the work done so far, the total, and what is being read.
using Progress = std::function<void(std::uint64_t, std::uint64_t, std::string_view)>;

}  // namespace tapvm::target
