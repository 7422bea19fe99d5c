// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Any bytes, made harmless for their place in C.

#include <cstdint>
#include <string>
#include <string_view>

namespace tapvm {

// One line with its delimiters, cut if it is long.
std::string c_comment(std::string_view text);
std::string c_string(std::string_view text);
// Fit to end an identifier.
std::string c_word(std::string_view text);
std::string c_integer(std::int64_t value);

}  // namespace tapvm
