// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "compiler/target/target.hpp"

namespace tapvm::native {

// How to build a module for one kernel.
struct Toolchain {
  std::string tree;                    // Its headers or build directory.
  std::string kernel_id;               // Its build id in hex, or "" if that is not known.
  std::vector<std::string> variables;  // NAME=VALUE, for make.
};

// `variables` are those of -B. Throws target::Error, saying what is missing.
Toolchain find_toolchain(const target::TargetOptions& options, std::vector<std::string> variables);

std::string kernel_id(const target::TargetOptions& options);

}  // namespace tapvm::native
