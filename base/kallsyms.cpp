// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/kallsyms.hpp"

#include <charconv>

namespace tapvm::base {

std::optional<ListedSymbol> parse_listed_symbol(std::string_view line) {
  ListedSymbol symbol;
  const auto [end, error] =
      std::from_chars(line.data(), line.data() + line.size(), symbol.address, 16);
  if (error != std::errc()) return std::nullopt;
  line.remove_prefix(static_cast<std::size_t>(end - line.data()));
  if (line.size() < 4 || line[0] != ' ' || line[2] != ' ') return std::nullopt;
  symbol.type = line[1];
  symbol.name = line.substr(3);
  if (line.back() == ']') {
    const std::size_t bracket = symbol.name.rfind("\t[");
    if (bracket == std::string_view::npos) return std::nullopt;
    symbol.module = symbol.name.substr(bracket + 2, symbol.name.size() - bracket - 3);
    symbol.name = symbol.name.substr(0, bracket);
  }
  return symbol;
}

}  // namespace tapvm::base
