// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <string_view>

namespace tapvm::base {

struct Character {
  char32_t code;
  std::size_t length;  ///< 0 if the bytes are not UTF-8.
};

/// `text` must not be empty.
[[nodiscard]] Character first_character(std::string_view text);

}  // namespace tapvm::base
