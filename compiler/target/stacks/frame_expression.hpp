// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>

#include "compiler/target/stacks/cursor.hpp"
#include "compiler/target/stacks/unwind_rules.hpp"

namespace tapvm::target {

struct FrameExpression {
  /// Lost if the expression is more than a register plus a number, or the word at that address.
  Recovery value{Recovery::kLost};
  bool depends_on_pc = false;
};

/// Works out a DWARF expression of call frame information, as PLTs, signal frames and realigned
/// stacks have. Given `pc`, it is that of the frame's address; otherwise that of a register.
FrameExpression reduce(Cursor expression, unsigned pc_register, std::optional<Address> pc);

}  // namespace tapvm::target
