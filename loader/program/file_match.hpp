// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/targets.hpp"
#include "loader/program/program.hpp"

namespace tapvm::loader {

// The file that a path in a program stands for.
struct MatchedFile {
  std::string name;
  std::string way;  // A path that leads there now.
  // Where a process has it mapped; 0 if none is known to.
  std::uint32_t thread = 0;
  std::uint64_t address = 0;
  bool is_probed = false;
};

// Finds each program and library that the script names, first among the files of the processes that
// it is about. Throws if one is missing, or is not the build that the script was compiled for.
std::vector<MatchedFile> match_files(const Program& program, const base::TargetChoice& targets);

}  // namespace tapvm::loader
