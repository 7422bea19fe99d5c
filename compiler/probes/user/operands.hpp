// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The arguments of a USDT marker, each a size and an operand as the assembler writes it.

#include <string>
#include <string_view>
#include <vector>

#include "compiler/syntax/tree.hpp"
#include "compiler/target/object/object.hpp"

namespace tapvm::probes {

std::vector<std::string> split_operands(std::string_view arguments);

// The value of one, such as "-4@8(%rbp)". Throws if a probe cannot read it.
Expr operand_value(target::Object& object, std::string_view argument);

}  // namespace tapvm::probes
