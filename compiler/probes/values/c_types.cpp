// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/values/c_types.hpp"

#include <fmt/core.h>

#include "compiler/diagnostics/diagnostic.hpp"
#include "compiler/target/model/type_table.hpp"

namespace tapvm::probes {
namespace {

void add_named_members(target::Type record, std::uint64_t bit_offset, unsigned depth,
                       std::vector<target::Member>& all) {
  target::check_type_depth(depth);
  for (target::Member member : record.resolved()->members) {
    member.bit_offset += bit_offset;
    if (member.name.empty()) {
      add_named_members(member.type, member.bit_offset, depth + 1, all);
    } else {
      all.push_back(std::move(member));
    }
  }
}

}  // namespace

bool ValueType::same_as(const DebugType& other) const {
  const auto* that = dynamic_cast<const ValueType*>(&other);
  return that != nullptr && that->space == space && that->is_pointer() == is_pointer() &&
         that->subject().spelling() == subject().spelling() &&
         (is_pointer() || that->enumerators(false) == enumerators(false));
}

std::vector<TypedName> ValueType::members() const {
  target::Type record = type.stripped();
  for (unsigned depth = 0;
       record->kind == target::TypeKind::Pointer || record->kind == target::TypeKind::Array;
       ++depth) {
    target::check_type_depth(depth);
    record = record->target.stripped();
  }
  std::vector<TypedName> names;
  for (const target::Member& member : named_members(record)) {
    names.push_back({member.name, member.type.spelling()});
  }
  return names;
}

std::map<std::int64_t, std::string> ValueType::enumerators(bool of_pointee) const {
  std::map<std::int64_t, std::string> names;
  if (of_pointee != is_pointer()) return names;
  for (const target::Enumerator& each : subject().resolved()->enumerators) {
    names.emplace(each.value, each.name);
  }
  return names;
}

std::optional<Space> ValueType::text_space() const {
  return is_pointer() && subject()->is_character ? std::optional(space) : std::nullopt;
}

std::vector<target::Member> named_members(target::Type record) {
  std::vector<target::Member> all;
  add_named_members(record, 0, 0, all);
  return all;
}

std::string list_type(target::Type type) {
  const target::Type whole = type.resolved();
  if (whole->is_declaration) {
    throw CompileError(fmt::format("the debug information does not define '{}'", type.spelling()));
  }
  std::string text = fmt::format("{}: {} bytes\n", whole.spelling(), whole.size());
  for (const target::Enumerator& each : whole->enumerators) {
    text += fmt::format("{:>6}  {}\n", each.value, each.name);
  }
  for (const target::Member& member : named_members(whole)) {
    text += fmt::format("{:>6}  {}:{}", member.bit_offset / 8, member.name, member.type.spelling());
    if (member.bit_size != 0) {
      text += fmt::format(" (bits {} to {})", member.bit_offset % 8,
                          member.bit_offset % 8 + member.bit_size - 1);
    }
    text += '\n';
  }
  return text;
}

}  // namespace tapvm::probes
