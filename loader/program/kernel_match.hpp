// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>

#include "loader/program/program.hpp"

namespace tapvm::loader {

struct RunningKernel {
  static RunningKernel here();

  std::string machine;  // As uname gives them.
  std::string release;
  std::string sysfs;  // Where build ids are read.
  std::string version{};

  // In hex; "" if it cannot be read.
  std::string build_id() const;
};

// The GNU build id among ELF notes, in lower-case hex; "" if there is none.
std::string build_id_in(std::string_view notes);

// Throws, naming the mismatch, if the program was compiled for another kernel or other modules.
void require_matching_kernel(const Program& program, const RunningKernel& kernel);

}  // namespace tapvm::loader
