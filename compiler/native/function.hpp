// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>

#include "compiler/native/listing.hpp"

namespace tapvm::native {

enum class Operations : std::uint8_t { kInline, kOutOfLine };

// The body of a function in the terms of kvm-module/native/program.h, with its braces.
std::string function_body(const Listing& listing, std::uint32_t function, Operations operations);

}  // namespace tapvm::native
