// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/model/symbol_table.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace tapvm::target {
namespace {

bool starts_with_digit(std::string_view text) {
  return !text.empty() && text.front() >= '0' && text.front() <= '9';
}

/// Whether what follows a dot was added by a compiler. The names of Go and Rust have dots too.
bool is_compilers_suffix(std::string_view text) {
  constexpr std::string_view kPlain[] = {"cold", "localalias", "cfi", "cfi_jt"};
  constexpr std::string_view kNumbered[] = {"isra",    "constprop",   "part",
                                            "llvm",    "lto_priv",    "__uniq",
                                            "_omp_fn", "specialized", "simdclone"};
  const std::string_view word = text.substr(0, text.find('.'));
  const bool has_number = starts_with_digit(text.substr(std::min(word.size() + 1, text.size())));
  return starts_with_digit(word) || std::ranges::count(kPlain, word) != 0 ||
         (has_number && std::ranges::count(kNumbered, word) != 0);
}

}  // namespace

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
  for (std::size_t dot = 0; (dot = symbol.find('.', dot + 1)) != std::string_view::npos;) {
    if (symbol[dot - 1] != '.' && is_compilers_suffix(symbol.substr(dot + 1))) {
      return symbol.substr(0, dot);
    }
  }
  return symbol;
}

Instance instance_of(std::string_view symbol) {
  const std::string_view suffix = symbol.substr(base_name(symbol).size());
  const auto has = [&](std::string_view word) {
    return suffix.find(word) != std::string_view::npos;
  };
  if (has(".part") || has(".cold")) return Instance::Fragment;
  // These only rename; any other suffix may stand for a change to the signature.
  const bool is_renamed = (suffix.starts_with(".localalias") || suffix.starts_with(".llvm.") ||
                           suffix.starts_with(".lto_priv.")) &&
                          !has(".isra") && !has(".constprop");
  return suffix.empty() || is_renamed ? Instance::Whole : Instance::Clone;
}

}  // namespace tapvm::target
