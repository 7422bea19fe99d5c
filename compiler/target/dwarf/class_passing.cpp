// SPDX-License-Identifier: GPL-2.0-or-later
// The rule is the Itanium C++ ABI's, for types that are "non-trivial for the purposes of calls".
#include "compiler/target/dwarf/class_passing.hpp"

#include <vector>

namespace tapvm::target {
namespace {

/// What a class declares for copying, moving and destroying itself.
struct SpecialMembers {
  bool is_written = false;  ///< A virtual function, or a destructor or constructor with a body.
  bool has_usable_constructor = false;
  bool suppresses_implicit_constructors = false;
  bool may_have_default_arguments = false;
};

/// The tag of the reference, if the parameter refers to that class; otherwise 0.
int reference_to(Dwarf_Die parameter, std::string_view owner) {
  std::optional<Dwarf_Die> type = reference_of(parameter, DW_AT_type);
  const int tag = type ? tag_of(*type) : 0;
  if (!type || (tag != DW_TAG_reference_type && tag != DW_TAG_rvalue_reference_type)) return 0;
  type = reference_of(*type, DW_AT_type);
  return type && dwarf_peel_type(&*type, &*type) == 0 && name_of(*type) == owner ? tag : 0;
}

void note_member(Dwarf_Die function, std::string_view owner, SpecialMembers& members) {
  if (number_of(function, DW_AT_virtuality).value_or(0) != 0) members.is_written = true;
  if (has(function, DW_AT_artificial)) return;
  const bool is_deleted = has(function, DW_AT_deleted);
  const bool has_body =
      !is_deleted && number_of(function, DW_AT_defaulted) != DW_DEFAULTED_in_class;
  const std::string_view name = name_of(function);
  if (name.starts_with('~') && has_body) members.is_written = true;
  const bool is_constructor = name == owner.substr(0, owner.find('<'));
  if (!is_constructor && name != "operator=") return;

  std::vector<Dwarf_Die> parameters;
  each_child(function, [&](Dwarf_Die die, int tag) {
    if (tag == DW_TAG_formal_parameter && !has(die, DW_AT_artificial)) parameters.push_back(die);
  });
  const int reference = parameters.empty() ? 0 : reference_to(parameters[0], owner);
  if (reference == 0 || (!is_constructor && reference == DW_TAG_reference_type)) return;
  if (parameters.size() > 1) {
    members.may_have_default_arguments = true;
    return;
  }
  members.suppresses_implicit_constructors = true;
  if (is_constructor && !is_deleted) members.has_usable_constructor = true;
  if (is_constructor && has_body) members.is_written = true;
}

}  // namespace

ClassPassing class_passing(Dwarf_Die type) {
  // Clang says; GCC does not.
  const std::uint64_t said = number_of(type, DW_AT_calling_convention).value_or(0);
  if (said == DW_CC_pass_by_reference) return ClassPassing::kByAddress;
  if (said == DW_CC_pass_by_value) return ClassPassing::kAsInC;
  SpecialMembers members;
  each_child(type, [&](Dwarf_Die child, int tag) {
    if (tag == DW_TAG_subprogram) note_member(child, name_of(type), members);
  });
  if (members.is_written ||
      (members.suppresses_implicit_constructors && !members.has_usable_constructor)) {
    return ClassPassing::kByAddress;
  }
  return members.may_have_default_arguments ? ClassPassing::kUnknown : ClassPassing::kAsInC;
}

}  // namespace tapvm::target
