// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <vector>

#include "compiler/ir/ir.hpp"

namespace tapvm::ir {

struct Frame {
  std::uint32_t ints = 0;
  std::uint32_t strings = 0;
};

// A place in the frame for each register. Integers and strings are numbered apart, parameters
// first.
struct Slots {
  std::vector<std::uint32_t> of_register;
  Frame frame;
};

// Registers share a slot when one is done with before the other is first written.
Slots assign_slots(const Function& function);

// Renames each register to its slot, and drops the moves that then do nothing. Of the analyses,
// only those of control flow still apply afterwards.
Frame allocate_registers(Function& function);

}  // namespace tapvm::ir
