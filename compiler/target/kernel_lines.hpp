// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "compiler/target/target.hpp"

namespace tapvm::target {

/// A TVM_TABLE_KERNEL_LINES, or with a warning "" if the kernel's DWARF is not at hand.
[[nodiscard]] std::string kernel_line_table(Target& target);

}  // namespace tapvm::target
