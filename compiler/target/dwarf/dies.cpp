// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/dwarf/dies.hpp"

#include <cstdlib>
#include <memory>

#include "compiler/target/program/cxx_names.hpp"

namespace tapvm::target {

std::string_view name_of(Dwarf_Die die) {
  const char* name = dwarf_diename(&die);
  return name != nullptr ? name : "";
}

std::string_view linkage_name_of(Dwarf_Die die) {
  Dwarf_Attribute found;
  const char* name = dwarf_formstring(dwarf_attr_integrate(&die, DW_AT_linkage_name, &found));
  return name != nullptr ? name : "";
}

std::string qualified_name_of(Dwarf_Die die) {
  std::string name = qualified_name(linkage_name_of(die));
  if (!name.empty()) return name;
  name = name_of(die);
  die = origin_of(die);
  die = reference_of(die, DW_AT_specification).value_or(die);
  Dwarf_Die* scopes = nullptr;
  const int count = dwarf_getscopes_die(&die, &scopes);
  const std::unique_ptr<Dwarf_Die, void (*)(void*)> guard(scopes, std::free);
  // The first is the entry itself, and the last its unit.
  for (int i = 1; i < count - 1; ++i) {
    const std::string_view outer = name_of(scopes[i]);
    if (!outer.empty()) name.insert(0, "::").insert(0, outer);
  }
  return name;
}

std::string_view producer_of(Dwarf_Die die) {
  Dwarf_Die unit;
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(
      dwarf_attr(dwarf_diecu(&die, &unit, nullptr, nullptr), DW_AT_producer, &attribute));
  return text != nullptr ? text : "";
}

std::optional<std::uint64_t> number_of(Dwarf_Die die, unsigned attribute) {
  Dwarf_Attribute found;
  Dwarf_Word value = 0;
  if (dwarf_formudata(dwarf_attr_integrate(&die, attribute, &found), &value) != 0) {
    return std::nullopt;
  }
  return value;
}

std::optional<Dwarf_Die> reference_of(Dwarf_Die die, unsigned attribute) {
  Dwarf_Attribute found;
  Dwarf_Die target;
  if (dwarf_formref_die(dwarf_attr_integrate(&die, attribute, &found), &target) == nullptr) {
    return std::nullopt;
  }
  return target;
}

bool is_external(Dwarf_Die die) {
  return dwarf_hasattr_integrate(&die, DW_AT_external) != 0;
}

bool has(Dwarf_Die die, unsigned attribute) {
  return dwarf_hasattr(&die, attribute) != 0;
}

bool has_code(Dwarf_Die die) {
  return has(die, DW_AT_low_pc) || has(die, DW_AT_ranges);
}

int tag_of(Dwarf_Die die) {
  return dwarf_tag(&die);
}

Dwarf_Die origin_of(Dwarf_Die die) {
  constexpr int kLongestChain = 16;
  for (int i = 0; i < kLongestChain && has(die, DW_AT_abstract_origin); ++i) {
    die = reference_of(die, DW_AT_abstract_origin).value_or(die);
  }
  return die;
}

std::vector<Range> ranges_of(Dwarf_Die die) {
  std::vector<Range> ranges;
  Dwarf_Addr base = 0;
  Range range;
  for (ptrdiff_t next = 0;
       (next = dwarf_ranges(&die, next, &base, &range.begin, &range.end)) > 0;) {
    if (range.begin < range.end) ranges.push_back(range);
  }
  return ranges;
}

std::optional<std::int64_t> constant_of(Dwarf_Attribute& attribute) {
  if (attribute.form == DW_FORM_sdata || attribute.form == DW_FORM_implicit_const) {
    Dwarf_Sword value = 0;
    if (dwarf_formsdata(&attribute, &value) == 0) return value;
  } else if (Dwarf_Word value = 0; dwarf_formudata(&attribute, &value) == 0) {
    return static_cast<std::int64_t>(value);
  }
  return std::nullopt;
}

}  // namespace tapvm::target
