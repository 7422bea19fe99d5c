// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>

namespace tapvm::target {

/// "shop::Cart::add" for a symbol in either of Rust's schemes: no hash, no generic arguments, and
/// a trait's method under its type. Empty for any other symbol.
[[nodiscard]] std::string rust_path(std::string_view symbol);

}  // namespace tapvm::target
