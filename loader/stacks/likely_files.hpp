// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <string>

#include "base/targets.hpp"
#include "loader/program/program.hpp"

namespace tapvm::loader {

// The files that a script's hits will probably meet, the likeliest first. A script that uses a
// stack at once cannot have it completed later, so their tables are supplied ahead.
class LikelyFiles {
 public:
  struct File {
    std::string way;
    std::uint32_t pid = 0;  // Of a process that has it, or 0.
  };

  // None.
  LikelyFiles() = default;
  LikelyFiles(const Program& program, const base::TargetChoice& targets,
              const std::optional<std::string>& command);

  std::optional<File> next();
  // For how long the script's start may wait for them.
  std::chrono::seconds patience() const { return patience_; }

 private:
  void add_process(const base::Process& process);
  void add_c_library();
  void add_programs_in(const std::string& command);
  void add_all_processes();

  std::deque<File> files_;
  std::deque<std::uint32_t> processes_;  // Whose files are yet to be listed.
  std::set<std::string> listed_;
  std::chrono::seconds patience_{0};
};

}  // namespace tapvm::loader
