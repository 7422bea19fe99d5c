// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "compiler/target/dwarf/dies.hpp"
#include "compiler/target/model/pattern.hpp"

namespace tapvm::target {

/// Which units have a function, an inlined call or a global of each name. It takes one reading of
/// them all, so it is for DWARF whose bytes cannot be searched for a name, such as Clang's.
class Definitions {
 public:
  void add(Dwarf_Die unit);
  /// In the order in which they were added.
  [[nodiscard]] std::vector<Dwarf_Die> units_with(const Pattern& name) const;

 private:
  void add_children(Dwarf_Die parent, bool is_in_function, unsigned depth);

  std::vector<Dwarf_Die> units_;
  std::unordered_map<std::string_view, std::vector<std::uint32_t>> numbers_;
};

}  // namespace tapvm::target
