// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "compiler/ir/ir.hpp"

namespace tapvm::ir {

// An array of numbers, some of whose keys may be stacks that were postponed.
struct LateArray {
  std::uint32_t global = 0;
  std::vector<bool> key_is_string;
  std::map<std::uint32_t, std::int64_t> placings;  // For each such key, what place_stack is given.
};

// Has the handler start by completing those keys. Entries whose keys then agree are added up.
void merge_completed_keys(Function& handler, const LateArray& array);

}  // namespace tapvm::ir
