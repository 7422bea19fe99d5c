// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/target/model/debug_info.hpp"
#include "compiler/target/model/facts.hpp"

namespace tapvm::target {

/// Stored in indexes: append only.
enum class Restriction : std::uint8_t { Init, Blacklist };

/// Code in which the kernel refuses kprobes.
struct ForbiddenRange {
  Range range;
  Restriction restriction = Restriction::Blacklist;
};

class SymbolTable {
 public:
  /// Returns whether to go on.
  using Visitor = std::function<bool(const Symbol&)>;

  SymbolTable() = default;
  SymbolTable(const SymbolTable&) = delete;
  SymbolTable& operator=(const SymbolTable&) = delete;
  virtual ~SymbolTable() = default;

  /// In no particular order.
  virtual std::vector<Symbol> starting_with(std::string_view prefix) = 0;
  /// Visits the symbols at or below an address, highest first.
  virtual void each_below(Address address, const Visitor& visit) = 0;
  virtual const std::vector<ForbiddenRange>& forbidden() = 0;
  /// The kernel would not tell addresses, and those here only keep the symbols in order.
  [[nodiscard]] virtual bool hides_addresses() const { return false; }

  std::vector<Symbol> named(std::string_view name);
  /// The symbol of that name, if there is exactly one.
  std::optional<Symbol> unique(std::string_view name);
  std::vector<Symbol> at(Address address);
  /// The nearest symbol at or below an address, unless it is known to end before it.
  std::optional<Symbol> covering(Address address);
};

/// "f" for "f.isra.0".
[[nodiscard]] std::string_view base_name(std::string_view symbol);
/// What a compiler's suffix says about the code behind a symbol.
[[nodiscard]] Instance instance_of(std::string_view symbol);

}  // namespace tapvm::target
