// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/dwarf/dies.hpp"

#include <fmt/core.h>

#include "compiler/target/model/error.hpp"

namespace tapvm::target {

std::string_view name_of(Dwarf_Die die) {
  const char* name = dwarf_diename(&die);
  return name != nullptr ? name : "";
}

std::string_view source_name_of(Dwarf_Die die) {
  const std::string_view name = name_of(die);
  const bool is_generic = name.ends_with('>') && language_of(die) == DW_LANG_Rust;
  return is_generic ? name.substr(0, name.find('<')) : name;
}

std::string_view linkage_name_of(Dwarf_Die die) {
  const std::string_view name = text_of(die, DW_AT_linkage_name);
  return name.empty() ? text_of(die, DW_AT_MIPS_linkage_name) : name;
}

std::string_view producer_of(Dwarf_Die die) {
  return text_of(unit_of(die), DW_AT_producer);
}

std::string_view text_of(Dwarf_Die die, unsigned attribute) {
  Dwarf_Attribute found;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, attribute, &found));
  return text != nullptr ? text : "";
}

Dwarf_Die unit_of(Dwarf_Die die) {
  Dwarf_Die unit = die;
  dwarf_diecu(&die, &unit, nullptr, nullptr);
  return unit;
}

Dwarf_Die source_unit_of(Dwarf_Die die) {
  const Dwarf_Die unit = unit_of(origin_of(die));
  return tag_of(unit) == DW_TAG_compile_unit ? unit : unit_of(die);
}

int language_of(Dwarf_Die die) {
  Dwarf_Die unit = source_unit_of(die);
  return dwarf_srclang(&unit);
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
  if (dwarf_attr_integrate(&die, attribute, &found) == nullptr) return std::nullopt;
  if (dwarf_formref_die(&found, &target) == nullptr) {
    throw Error(fmt::format("the debug information of '{}' refers to what cannot be read: {}",
                            name_of(unit_of(die)), dwarf_errmsg(-1)),
                "it is damaged, or in a form that libdw does not know; build the file again");
  }
  // Such an entry only stands for a type that has a unit of its own.
  if (dwarf_attr(&target, DW_AT_signature, &found) != nullptr) dwarf_formref_die(&found, &target);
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
