// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>

#include "compiler/target/dwarf/dies.hpp"

namespace tapvm::target {

enum class ClassPassing : std::uint8_t { kAsInC, kByAddress, kUnknown };

/// What a type's own member functions say about how C++ passes it.
[[nodiscard]] ClassPassing class_passing(Dwarf_Die type);

}  // namespace tapvm::target
