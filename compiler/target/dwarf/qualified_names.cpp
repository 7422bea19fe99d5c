// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/dwarf/qualified_names.hpp"

#include <algorithm>

#include "compiler/target/names/cxx_names.hpp"

namespace tapvm::target {

const std::string& QualifiedNames::of(Dwarf_Die die) {
  // A copy that has a mangled name of its own, as a constructor's do, still has the same name.
  const auto [place, is_new] = names_.try_emplace(origin_of(die).addr);
  if (is_new) place->second = qualified_name(linkage_name_of(die));
  if (place->second.empty()) place->second = from_scopes(die);
  return place->second;
}

void QualifiedNames::add_stretches(Dwarf_Die scope, Dwarf_Die parent, unsigned depth,
                                   std::vector<Stretch>& stretches) {
  each_child(parent, [&](Dwarf_Die die, int tag) {
    if (!is_scope_tag(tag) && tag != DW_TAG_variable && tag != DW_TAG_member &&
        tag != DW_TAG_typedef) {
      return;
    }
    if (stretches.empty() || stretches.back().scope.addr != scope.addr) {
      stretches.push_back({die.addr, scope});
    }
    if (is_scope_tag(tag) && depth < kMaxNesting) {
      add_stretches(tag == DW_TAG_lexical_block ? scope : die, die, depth + 1, stretches);
    }
  });
}

/// The unit, for an entry at file scope.
Dwarf_Die QualifiedNames::scope_around(Dwarf_Die die) {
  const Dwarf_Die unit = unit_of(die);
  const auto [place, is_new] = stretches_.try_emplace(die.cu);
  std::vector<Stretch>& stretches = place->second;
  if (is_new) add_stretches(unit, unit, 0, stretches);
  const auto next = std::ranges::upper_bound(stretches, die.addr, {}, &Stretch::start);
  return next == stretches.begin() ? unit : std::prev(next)->scope;
}

std::string QualifiedNames::from_scopes(Dwarf_Die die) {
  std::string name(name_of(die));
  for (unsigned depth = 0; depth < kMaxNesting; ++depth) {
    die = origin_of(die);
    die = scope_around(reference_of(die, DW_AT_specification).value_or(die));
    if (!is_scope_tag(tag_of(die))) break;
    const std::string_view outer = name_of(reference_of(die, DW_AT_signature).value_or(die));
    if (!outer.empty()) name.insert(0, "::").insert(0, outer);
  }
  return name;
}

}  // namespace tapvm::target
