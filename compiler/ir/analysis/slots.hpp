// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <vector>

#include "compiler/ir/ir.hpp"

namespace tapvm::ir {

// A place in the frame for each register. Integers and strings are numbered apart, parameters
// first.
struct Slots {
  std::vector<std::uint32_t> of_register;
  std::uint32_t int_count = 0;
  std::uint32_t string_count = 0;
};

// Registers share a slot when one is done with before the other is first written.
Slots assign_slots(const Function& function);

}  // namespace tapvm::ir
