// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/model/namesakes.hpp"

#include <algorithm>

namespace tapvm::target {
namespace {

/// Whether the symbols show another function of this name. An .isra clone replaces its original.
bool has_namesake(SymbolTable& symbols, const std::string& name) {
  return !symbols.unique(name) ||
         (instance_of(name) == Instance::Whole && !symbols.starting_with(name + ".isra").empty());
}

bool is_same_type(Type one, Type other) {
  one = one.stripped();
  other = other.stripped();
  for (unsigned depth = 0; one->kind == TypeKind::Pointer && other->kind == one->kind; ++depth) {
    check_type_depth(depth);
    one = one->target.stripped();
    other = other->target.stripped();
  }
  return one.spelling() == other.spelling();
}

/// A weak function and the one that overrides it may name the same parameters differently.
bool agree(const Prototype& one, const Prototype& other, bool is_global) {
  const auto is_same = [&](const Variable& left, const Variable& right) {
    return is_same_type(left.type, right.type) && (is_global || left.name == right.name);
  };
  return is_same_type(one.result, other.result) &&
         std::ranges::equal(one.parameters, other.parameters, is_same);
}

/// The code of one file lies together, so a function amid another file's is not the one described.
bool lies_in_another_unit(Provider& provider, const Prototype& prototype, Address address) {
  constexpr Address kReach = 4096;
  std::vector<Symbol> above;
  std::vector<Symbol> below;
  provider.symbols->each_below(address + kReach, [&](const Symbol& each) {
    if (each.is_code && each.address != address) {
      (each.address > address ? above : below).push_back(each);
    }
    return each.address + kReach > address;
  });
  std::ranges::reverse(above);
  const auto nearest_unit = [&](const std::vector<Symbol>& symbols) {
    for (const Symbol& each : symbols) {
      if (!provider.symbols->unique(each.name)) continue;
      const std::vector<Prototype> found = provider.declarations->functions(each.name);
      if (found.size() == 1) return found.front().unit;
    }
    return prototype.unit;
  };
  const std::uint32_t before = nearest_unit(below);
  return before != prototype.unit && before == nearest_unit(above);
}

}  // namespace

bool surely_describes(Provider& provider, const std::vector<Prototype>& prototypes,
                      const Symbol& symbol) {
  const auto is_like_first = [&](const Prototype& each) {
    return agree(each, prototypes.front(), symbol.is_global);
  };
  if (has_namesake(*provider.symbols, symbol.name) ||
      !std::ranges::all_of(prototypes, is_like_first)) {
    return false;
  }
  return symbol.is_global || prototypes.size() > 1 || provider.symbols->hides_addresses() ||
         !lies_in_another_unit(provider, prototypes.front(), symbol.address);
}

}  // namespace tapvm::target
