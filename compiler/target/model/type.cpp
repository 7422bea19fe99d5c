// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/model/type.hpp"

#include <fmt/core.h>

#include "compiler/target/model/error.hpp"
#include "compiler/target/model/type_table.hpp"
#include "compiler/target/model/type_walk.hpp"

namespace tapvm::target {
namespace {

std::optional<Member> search_members(Type type, std::string_view name, TypeWalk& walk,
                                     unsigned depth) {
  walk.visit(depth);
  for (const Member& member : type.resolved()->members) {
    if (member.name == name) return member;
    if (!member.name.empty()) continue;
    if (std::optional<Member> inner = search_members(member.type, name, walk, depth + 1)) {
      inner->bit_offset += member.bit_offset;
      return inner;
    }
  }
  return std::nullopt;
}

std::string spell(Type type, unsigned depth) {
  check_type_depth(depth);
  const TypeInfo& info = type.info();
  const auto tagged = [&](std::string_view tag) {
    return fmt::format("{} {}", tag, info.name.empty() ? "{...}" : info.name);
  };
  switch (info.kind) {
    case TypeKind::Void:
      return "void";
    case TypeKind::Struct:
      return tagged("struct");
    case TypeKind::Union:
      return tagged("union");
    case TypeKind::Enum:
      return tagged("enum");
    case TypeKind::Pointer:
      return spell(info.target, depth + 1) + "*";
    case TypeKind::Const:
      return spell(info.target, depth + 1) + " const";
    case TypeKind::Volatile:
      return spell(info.target, depth + 1) + " volatile";
    case TypeKind::Function:
      return spell(info.target, depth + 1) + "()";
    case TypeKind::Array: {
      std::string bounds;
      for (; type->kind == TypeKind::Array; type = type->target) {
        check_type_depth(++depth);
        bounds += type->count == 0 ? "[]" : fmt::format("[{}]", type->count);
      }
      return spell(type, depth) + bounds;
    }
    default:
      return info.name.empty() ? "<unknown type>" : info.name;
  }
}

}  // namespace

const TypeInfo& Type::info() const {
  static const TypeInfo kVoid;
  return table_ == nullptr ? kVoid : table_->info(id_);
}

Type Type::stripped() const {
  Type type = *this;
  for (unsigned depth = 0;; ++depth) {
    check_type_depth(depth);
    const TypeKind kind = type->kind;
    if (kind != TypeKind::Typedef && kind != TypeKind::Const && kind != TypeKind::Volatile) {
      return type;
    }
    type = type->target;
  }
}

Type Type::resolved() const {
  const Type type = stripped();
  if (!type->is_declaration) return type;
  return type.table_->find(type->kind, type->name).value_or(type);
}

std::uint64_t Type::size() const {
  std::uint64_t elements = 1;
  Type type = resolved();
  for (unsigned depth = 0; type->kind == TypeKind::Array; ++depth) {
    check_type_depth(depth);
    elements *= type->count;
    type = type->target.resolved();
  }
  return elements * type->size;
}

std::optional<Member> Type::find_member(std::string_view name) const {
  TypeWalk walk;
  return name.empty() ? std::nullopt : search_members(*this, name, walk, 0);
}

std::string Type::spelling() const {
  return spell(*this, 0);
}

Type Type::pointer_to() const {
  if (table_ == nullptr) throw Error("cannot take the address of something without a type");
  return table_->pointer_to(*this);
}

}  // namespace tapvm::target
