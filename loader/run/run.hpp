// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/targets.hpp"
#include "loader/base/messages.hpp"
#include "loader/native/options.hpp"
#include "loader/output/files/options.hpp"
#include "loader/program/program.hpp"

namespace tapvm::loader {

enum class Runtime : std::uint8_t { kKernel, kUser };

struct RunOptions {
  Runtime runtime = Runtime::kKernel;
  EngineOptions engines;
  Settings settings;                 // These override the program's own.
  std::vector<std::string> globals;  // NAME=VALUE
  std::optional<std::string> command;
  base::TargetChoice targets;
  u32 namespaces_pid = 0;  // Whose namespaces ns_pid() and its kin use, if not ours.
  OutputOptions output;
  bool detach = false;
  bool notifies = false;
  std::string name;  // By which it is reached once detached. Empty for a unique one.
};

// Throws if options contradict each other.
void check_run_options(const RunOptions& options);

// Runs a program to its end, and returns the exit status. Throws if it cannot be started.
// On detaching, the calling process exits and a daemon returns from here in its place.
int run_program(Program program, RunOptions options, Messages& messages);

}  // namespace tapvm::loader
