// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tapvm::base {

/// A line of /proc/kallsyms or a System.map: "ADDRESS TYPE NAME", and then "\t[MODULE]" or nothing.
struct ListedSymbol {
  std::uint64_t address = 0;  ///< 0 if the kernel hides it.
  char type = 0;              ///< The letter that nm gives.
  std::string_view name;
  std::string_view module;

  [[nodiscard]] bool is_text() const {
    return type == 't' || type == 'T' || type == 'w' || type == 'W';
  }
  [[nodiscard]] bool is_global() const { return type >= 'A' && type <= 'Z'; }
};

/// The result refers to `line`, which has no newline.
[[nodiscard]] std::optional<ListedSymbol> parse_listed_symbol(std::string_view line);

}  // namespace tapvm::base
