// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Verified bytecode in, the C of a native module out.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tapvm::native {

inline constexpr char kSourceName[] = "handlers.c";

struct Unit {
  std::string_view file;                // A .tvm file.
  std::vector<std::uint32_t> handlers;  // The functions to translate; none stands for all.
};

// A module may serve several programs, but only one with embedded C. Throws target::Error.
std::string module_source(std::span<const Unit> units);

}  // namespace tapvm::native
