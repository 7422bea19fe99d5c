// SPDX-License-Identifier: GPL-2.0-or-later
// Named structures can refer to one another, so they are told apart by where and how they are
// defined. Every other type is told apart by its record.
#include "compiler/target/indexer/type_pool.hpp"

#include "compiler/target/index/keys.hpp"
#include "compiler/target/index/records.hpp"

namespace tapvm::target {
namespace {

bool is_tagged_definition(Dwarf_Die die) {
  const TypeKind kind = type_kind_of(die);
  return (kind == TypeKind::Struct || kind == TypeKind::Union) && !name_of(die).empty() &&
         !has(die, DW_AT_declaration);
}

std::string declaration_of(Dwarf_Die die) {
  TypeInfo info;
  info.kind = type_kind_of(die);
  info.name = name_of(die);
  info.is_declaration = true;
  ByteWriter out;
  write_type(out, info, [](Type) { return 0; });
  return out.bytes();
}

}  // namespace

std::pair<std::uint64_t, bool> TypePool::reserve(const std::string& identity) {
  const auto [place, is_new] = numbers_.try_emplace(identity, records_.size() + 1);
  if (is_new) records_.emplace_back();
  return {place->second, is_new};
}

std::uint64_t TypePool::intern(const std::string& record) {
  const auto [number, is_new] = reserve(record);
  if (is_new) records_.back() = record;
  return number;
}

void TypePool::add_to(Records& records) const {
  for (std::size_t i = 0; i < records_.size(); ++i) {
    records[make_key(kSharedObject, Table::Types, ascending(i + 1, kTypeNumberBytes))] =
        records_[i];
  }
}

bool TypePool::Unit::is_in_header(Dwarf_Die die) const {
  return types_.file().declared(die).file.ends_with(".h");
}

std::uint64_t TypePool::Unit::number(Type type) {
  const std::uint64_t result = number_of(type, false, 0);
  while (!unwritten_.empty()) {
    const auto [structure, slot] = unwritten_.back();
    unwritten_.pop_back();
    const std::optional<Dwarf_Die> die = types_.die_of(structure);
    const bool is_shared = die && is_in_header(*die);
    ByteWriter out;
    write_type(out, structure.info(), [&](Type part) { return number_of(part, is_shared, 0); });
    pool_.records_[slot - 1] = out.bytes();
  }
  return result;
}

std::uint64_t TypePool::Unit::number_tagged(Type type, Dwarf_Die die) {
  const SourcePlace place = types_.file().declared(die);
  ByteWriter identity;
  // No record starts with this byte.
  identity.raw("#").text(name_of(die)).text(place.file.substr(place.file.rfind('/') + 1));
  identity.number(place.line).number(target::number_of(die, DW_AT_byte_size).value_or(0));
  const auto [number, is_new] = pool_.reserve(identity.bytes());
  if (is_new) unwritten_.emplace_back(type, number);
  return number;
}

/// `is_shared`: the type is part of a structure from a header, which other units will reuse. It
/// must not lead to a definition that is private to this unit, so it gets a declaration instead.
std::uint64_t TypePool::Unit::number_of(Type type, bool is_shared, unsigned depth) {
  if (type.id() == 0) return 0;
  check_type_depth(depth);
  auto& known = known_[is_shared ? 1 : 0];
  if (const auto found = known.find(type.id()); found != known.end()) return found->second;

  std::uint64_t number = 0;
  const std::optional<Dwarf_Die> die = types_.die_of(type);
  if (!die || !is_tagged_definition(*die)) {
    ByteWriter out;
    write_type(out, type.info(), [&](Type part) { return number_of(part, is_shared, depth + 1); });
    number = pool_.intern(out.bytes());
  } else if (is_shared && !is_in_header(*die)) {
    number = pool_.intern(declaration_of(*die));
  } else {
    number = number_tagged(type, *die);
  }
  return known[type.id()] = number;
}

}  // namespace tapvm::target
