// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/dwarf/dwarf_types.hpp"

#include <elf.h>

#include <utility>

#include "compiler/target/dwarf/class_passing.hpp"
#include "compiler/target/names/cxx_names.hpp"

namespace tapvm::target {
namespace {

bool is_signed_encoding(std::uint64_t encoding) {
  return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

std::int64_t value_of(Dwarf_Die enumerator) {
  Dwarf_Attribute attribute;
  if (dwarf_attr(&enumerator, DW_AT_const_value, &attribute) == nullptr) return 0;
  return constant_of(attribute).value_or(0);
}

std::uint64_t member_offset(Dwarf_Die die) {
  if (const auto offset = number_of(die, DW_AT_data_member_location)) return *offset;
  // DWARF 2 writes it as an addition.
  Dwarf_Attribute attribute;
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  if (dwarf_attr(&die, DW_AT_data_member_location, &attribute) == nullptr ||
      dwarf_getlocation(&attribute, &operations, &count) != 0 || count == 0) {
    return 0;
  }
  return operations->number;
}

/// Visits what is declared in a unit, and in its namespaces and classes, however deep.
template <typename Visitor>
void each_nested(Dwarf_Die parent, const Visitor& visit, unsigned depth = 0) {
  each_child(parent, [&](Dwarf_Die die, int tag) {
    visit(die);
    const bool is_scope = tag == DW_TAG_namespace || type_kind_of(die) == TypeKind::Struct;
    if (is_scope && depth < kMaxNesting) each_nested(die, visit, depth + 1);
  });
}

}  // namespace

TypeKind type_kind_of(Dwarf_Die die) {
  switch (tag_of(die)) {
    case DW_TAG_base_type: {
      const std::uint64_t encoding = number_of(die, DW_AT_encoding).value_or(0);
      if (encoding == DW_ATE_decimal_float) return TypeKind::Unsupported;
      const bool is_float = encoding == DW_ATE_float || encoding == DW_ATE_complex_float;
      return is_float ? TypeKind::Float : TypeKind::Integer;
    }
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
      return TypeKind::Pointer;
    case DW_TAG_array_type:
      return TypeKind::Array;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
      return TypeKind::Struct;
    case DW_TAG_union_type:
      return TypeKind::Union;
    case DW_TAG_enumeration_type:
      return TypeKind::Enum;
    case DW_TAG_subroutine_type:
      return TypeKind::Function;
    case DW_TAG_typedef:
      return TypeKind::Typedef;
    case DW_TAG_const_type:
      return TypeKind::Const;
    case DW_TAG_volatile_type:
      return TypeKind::Volatile;
    default:
      return TypeKind::Unsupported;
  }
}

DwarfTypes::DwarfTypes(std::shared_ptr<DwarfFile> file)
    : TypeTable(file->elf().architecture().word_size), file_(std::move(file)) {}

// An entry's place in memory names it across sections and supplementary files.
Type DwarfTypes::type_at(Dwarf_Die die) {
  return {*this, reinterpret_cast<std::uintptr_t>(die.addr)};
}

std::optional<Dwarf_Die> DwarfTypes::die_of(Type type) const {
  Dwarf_Die die;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  void* place = reinterpret_cast<void*>(static_cast<std::uintptr_t>(type.id()));
  if (type.id() == 0 || is_added(type.id()) ||
      dwarf_die_addr_die(file_->handle(), place, &die) == nullptr) {
    return std::nullopt;
  }
  return die;
}

Type DwarfTypes::type_of(Dwarf_Die die) {
  for (unsigned depth = 0;; ++depth) {
    check_type_depth(depth);
    const std::optional<Dwarf_Die> type = reference_of(die, DW_AT_type);
    if (!type) return void_type();
    die = *type;
    const int tag = tag_of(die);
    if (tag != DW_TAG_restrict_type && tag != DW_TAG_atomic_type) return type_at(die);
  }
}

TypeInfo DwarfTypes::read_array(Dwarf_Die die) {
  std::vector<std::uint64_t> counts;
  each_child(die, [&](Dwarf_Die child, int tag) {
    if (tag != DW_TAG_subrange_type) return;
    const std::optional<std::uint64_t> last = number_of(child, DW_AT_upper_bound);
    counts.push_back(last ? *last + 1 : number_of(child, DW_AT_count).value_or(0));
  });
  TypeInfo info;
  info.kind = TypeKind::Array;
  info.target = type_of(die);
  info.is_irregular = has(die, DW_AT_GNU_vector);
  for (; !counts.empty(); counts.pop_back()) {
    info.count = counts.back();
    if (counts.size() > 1) info.target = add(info);
  }
  return info;
}

Member DwarfTypes::read_member(Dwarf_Die die) {
  Member member{std::string(name_of(die)), type_of(die), 8 * member_offset(die),
                static_cast<unsigned>(number_of(die, DW_AT_bit_size).value_or(0))};
  if (member.bit_size == 0) return member;
  Dwarf_Attribute attribute;
  if (const auto offset = number_of(die, DW_AT_data_bit_offset)) {
    member.bit_offset = *offset;
  } else if (dwarf_attr(&die, DW_AT_bit_offset, &attribute) != nullptr) {
    // Before DWARF 5, counted down from the top of the storage unit.
    const std::uint64_t unit = number_of(die, DW_AT_byte_size).value_or(member.type.size());
    const auto from_top = static_cast<std::uint64_t>(constant_of(attribute).value_or(0));
    member.bit_offset += 8 * unit - from_top - member.bit_size;
  }
  return member;
}

TypeInfo DwarfTypes::read_complex(Dwarf_Die die) {
  TypeInfo part;
  part.kind = TypeKind::Float;
  part.size = number_of(die, DW_AT_byte_size).value_or(0) / 2;
  part.name = part.size == 4 ? "float" : part.size == 8 ? "double" : "long double";
  TypeInfo info;
  info.kind = TypeKind::Struct;
  info.name = name_of(die);
  info.size = 2 * part.size;
  info.is_irregular = part.size > 8 || file_->elf().architecture().elf_machine == EM_386;
  info.members = {{"real", add(part), 0}, {"imag", add(part), 8 * part.size}};
  return info;
}

/// An enumeration of Rust: its discriminant, if it has one, and a union of its variants.
void DwarfTypes::add_variants(Dwarf_Die part, TypeInfo& owner) {
  TypeInfo variants;
  variants.kind = TypeKind::Union;
  variants.size = owner.size;
  each_child(part, [&](Dwarf_Die die, int tag) {
    if (tag == DW_TAG_member) owner.members.emplace_back(read_member(die)).name = "discriminant";
    if (tag != DW_TAG_variant) return;
    each_child(die, [&](Dwarf_Die child, int child_tag) {
      if (child_tag == DW_TAG_member) variants.members.push_back(read_member(child));
    });
  });
  owner.members.push_back({{}, add(std::move(variants))});
}

TypeInfo DwarfTypes::read(std::uint64_t id) {
  TypeInfo info;
  const std::optional<Dwarf_Die> die = die_of({*this, id});
  info.kind = die ? type_kind_of(*die) : TypeKind::Unsupported;
  if (info.kind == TypeKind::Unsupported) return info;
  if (info.kind == TypeKind::Array) return read_array(*die);
  if (number_of(*die, DW_AT_encoding) == DW_ATE_complex_float) return read_complex(*die);

  info.name = name_of(*die);
  info.size = number_of(*die, DW_AT_byte_size).value_or(0);
  info.is_declaration = has(*die, DW_AT_declaration);
  info.is_signed = is_signed_encoding(number_of(*die, DW_AT_encoding).value_or(0));
  info.is_character =
      info.kind == TypeKind::Integer && info.size == 1 && info.name.ends_with("char");
  info.is_irregular = file_->is_program() && info.kind == TypeKind::Struct &&
                      number_of(*die, DW_AT_alignment).value_or(0) > word_size();
  if (info.kind == TypeKind::Pointer) info.size = word_size();
  if (info.kind != TypeKind::Enum) info.target = type_of(*die);
  std::vector<Member> bases;
  each_child(*die, [&](Dwarf_Die child, int tag) {
    if (tag == DW_TAG_member && !has(child, DW_AT_declaration))
      info.members.push_back(read_member(child));
    if (tag == DW_TAG_variant_part) add_variants(child, info);
    // A virtual base has no fixed place.
    if (tag == DW_TAG_inheritance && has(child, DW_AT_virtuality)) info.is_pinned = true;
    if (tag == DW_TAG_inheritance && !has(child, DW_AT_virtuality))
      bases.push_back(read_member(child));
    if (tag != DW_TAG_enumerator) return;
    info.enumerators.push_back({std::string(name_of(child)), value_of(child)});
    // Not every compiler gives an enumeration an encoding.
    if (!has(*die, DW_AT_encoding) && info.enumerators.back().value < 0) info.is_signed = true;
  });
  const ClassPassing passing = class_passing(*die);
  if (passing == ClassPassing::kByAddress) info.is_pinned = true;
  if (passing == ClassPassing::kUnknown) info.is_irregular = true;
  // Last, so that a class's own members hide theirs.
  info.members.insert(info.members.end(), bases.begin(), bases.end());
  return info;
}

std::vector<NamedType> DwarfTypes::definitions(TypeKind kind, std::string_view name) {
  const std::string_view bare = last_component(name);
  const auto is_definition = [&](Dwarf_Die die) {
    return type_kind_of(die) == kind && !has(die, DW_AT_declaration) &&
           !has(die, DW_AT_signature) && name_of(die) == bare;
  };
  std::vector<NamedType> found;
  std::vector<NamedType> nested;
  const auto add_nested = [&](Dwarf_Die die) {
    if (is_definition(die) && (bare == name || ends_with_name(file_->qualified_name(die), name))) {
      nested.push_back({type_at(die), false});
    }
  };
  file_->each_unit_naming(Pattern::literal(bare), is_definition, [&](Dwarf_Die unit) {
    each_child(unit, [&](Dwarf_Die die, int) {
      if (bare != name || !is_definition(die) || has(die, DW_AT_specification)) return;
      found.push_back({type_at(die), is_public_definition(*file_, die)});
    });
    if (file_->is_program() && found.empty()) each_nested(unit, add_nested);
    return found.empty() || !found.back().is_public;
  });
  return found.empty() ? nested : found;
}

std::vector<std::int64_t> DwarfTypes::enumerator_values(std::string_view name) {
  const auto is_wanted = [&](Dwarf_Die die) {
    return tag_of(die) == DW_TAG_enumerator && name_of(die) == name;
  };
  std::vector<std::int64_t> values;
  bool is_public = false;
  file_->each_unit_naming(Pattern::literal(name), is_wanted, [&](Dwarf_Die unit) {
    each_declared(unit, [&](Dwarf_Die type, int tag) {
      if (tag != DW_TAG_enumeration_type) return;
      each_child(type, [&](Dwarf_Die die, int) {
        if (!is_wanted(die)) return;
        is_public = is_public_definition(*file_, type);
        if (is_public) values.clear();
        values.push_back(value_of(die));
      });
    });
    return !is_public;
  });
  return values;
}

}  // namespace tapvm::target
