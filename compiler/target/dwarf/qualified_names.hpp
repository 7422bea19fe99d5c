// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "compiler/target/dwarf/dies.hpp"

namespace tapvm::target {

/// Names entries with the namespaces and classes around them. An entry does not know its parent,
/// so each unit that is asked about is walked, once.
class QualifiedNames {
 public:
  [[nodiscard]] const std::string& of(Dwarf_Die die);

 private:
  /// The entries from `start` up to that of the next stretch lie directly in `scope`.
  struct Stretch {
    const void* start;
    Dwarf_Die scope;
  };

  static void add_stretches(Dwarf_Die scope, Dwarf_Die parent, unsigned depth,
                            std::vector<Stretch>& stretches);
  Dwarf_Die scope_around(Dwarf_Die die);
  std::string from_scopes(Dwarf_Die die);

  std::unordered_map<const Dwarf_CU*, std::vector<Stretch>> stretches_;
  std::unordered_map<const void*, std::string> names_;
};

}  // namespace tapvm::target
