// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/dwarf/definitions.hpp"

#include <set>

namespace tapvm::target {

void Definitions::add(Dwarf_Die unit) {
  units_.push_back(unit);
  add_children(unit, false, 0);
}

void Definitions::add_children(Dwarf_Die parent, bool is_in_function, unsigned depth) {
  const auto number = static_cast<std::uint32_t>(units_.size() - 1);
  each_child(parent, [&](Dwarf_Die die, int tag) {
    const bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
    if (is_function || (tag == DW_TAG_variable && !is_in_function)) {
      std::vector<std::uint32_t>& numbers = numbers_[source_name_of(die)];
      if (numbers.empty() || numbers.back() != number) numbers.push_back(number);
    }
    if ((is_function || is_scope_tag(tag)) && depth < kMaxNesting) {
      add_children(die, is_in_function || is_function, depth + 1);
    }
  });
}

std::vector<Dwarf_Die> Definitions::units_with(const Pattern& name) const {
  std::set<std::uint32_t> found;
  for (const auto& [defined, numbers] : numbers_) {
    if (name.matches(defined)) found.insert(numbers.begin(), numbers.end());
  }
  std::vector<Dwarf_Die> units;
  units.reserve(found.size());
  for (const std::uint32_t number : found) units.push_back(units_[number]);
  return units;
}

}  // namespace tapvm::target
