// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "compiler/target/dwarf/dwarf_types.hpp"
#include "compiler/target/indexer/store_writer.hpp"

namespace tapvm::target {

/// The types of all units and objects, each once. Number 0 is void.
class TypePool {
 public:
  /// Numbers the types of one unit, adding those that are new to the pool.
  class Unit {
   public:
    Unit(TypePool& pool, DwarfTypes& types) : pool_(pool), types_(types) {}

    std::uint64_t number(Type type);

   private:
    std::uint64_t number_of(Type type, bool is_shared, unsigned depth);
    std::uint64_t number_tagged(Type type, Dwarf_Die die);
    [[nodiscard]] bool is_in_header(Dwarf_Die die) const;

    TypePool& pool_;
    DwarfTypes& types_;
    std::array<std::unordered_map<std::uint64_t, std::uint64_t>, 2> known_;  ///< By is_shared.
    std::vector<std::pair<Type, std::uint64_t>> unwritten_;
  };

  void add_to(Records& records) const;

 private:
  /// The number for an identity, and whether it is new.
  std::pair<std::uint64_t, bool> reserve(const std::string& identity);
  std::uint64_t intern(const std::string& record);

  std::unordered_map<std::string, std::uint64_t> numbers_;
  std::vector<std::string> records_;
};

}  // namespace tapvm::target
