// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Gives meanings to the stored .tvm files that have none.

#include <string_view>
#include <vector>

#include "loader/program/program.hpp"

namespace tapvm::loader {

struct ShownGlobal {
  u32 format;
  tvm_meaning_kind kind;
  std::string_view name;
};

// The program must be verified.
std::vector<ShownGlobal> globals_shown_without_meanings(const Program& program);

}  // namespace tapvm::loader
