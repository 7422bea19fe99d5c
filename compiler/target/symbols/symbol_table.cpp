// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/symbols/symbol_table.hpp"

#include <tuple>
#include <utility>

namespace tapvm::target {

std::vector<Symbol> SymbolTable::named(std::string_view name) {
  std::vector<Symbol> symbols = starting_with(name);
  std::erase_if(symbols, [&](const Symbol& symbol) { return symbol.name != name; });
  return symbols;
}

std::optional<Symbol> SymbolTable::unique(std::string_view name) {
  std::vector<Symbol> symbols = named(name);
  if (symbols.size() != 1) return std::nullopt;
  return std::move(symbols.front());
}

std::vector<Symbol> SymbolTable::at(Address address) {
  std::vector<Symbol> symbols;
  each_below(address, [&](const Symbol& symbol) {
    if (symbol.address == address) symbols.push_back(symbol);
    return symbol.address == address;
  });
  return symbols;
}

std::optional<Symbol> SymbolTable::covering(Address address) {
  // Of aliases, a function is better than a marker, and a global name better than a local one.
  const auto rank = [](const Symbol& symbol) {
    return std::tuple(!symbol.is_code, symbol.size == 0, !symbol.is_global, symbol.name);
  };
  std::optional<Symbol> best;
  each_below(address, [&](const Symbol& symbol) {
    if (best && symbol.address != best->address) return false;
    if (!best || rank(symbol) < rank(*best)) best = symbol;
    return true;
  });
  if (best && best->size != 0 && address - best->address >= best->size) return std::nullopt;
  return best;
}

std::string_view base_name(std::string_view symbol) {
  return symbol.substr(0, symbol.find('.', 1));
}

Instance instance_of(std::string_view symbol) {
  const std::string_view suffix = symbol.substr(base_name(symbol).size());
  const auto has = [&](std::string_view word) {
    return suffix.find(word) != std::string_view::npos;
  };
  if (has(".part") || has(".cold")) return Instance::Fragment;
  // These only rename; any other suffix may stand for a change to the signature.
  const bool is_renamed = suffix.starts_with(".localalias") || suffix.starts_with(".llvm.");
  return suffix.empty() || is_renamed ? Instance::Whole : Instance::Clone;
}

}  // namespace tapvm::target
