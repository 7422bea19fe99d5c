// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/model/type_table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/target/model/error.hpp"

namespace tapvm::target {
namespace {

bool same_layout(Type left, Type right) {
  const TypeInfo& one = left.stripped().info();
  const TypeInfo& other = right.stripped().info();
  if (one.kind != other.kind || one.is_signed != other.is_signed) return false;
  if (one.is_declaration || other.is_declaration) return one.name == other.name;
  return one.size == other.size &&
         std::equal(one.members.begin(), one.members.end(), other.members.begin(),
                    other.members.end(), [](const Member& a, const Member& b) {
                      return a.name == b.name && a.bit_offset == b.bit_offset;
                    });
}

std::optional<Type> choose(const std::vector<NamedType>& candidates) {
  if (candidates.empty()) return std::nullopt;
  for (const NamedType& candidate : candidates) {
    if (candidate.is_public) return candidate.type;
  }
  const Type first = candidates.front().type;
  for (const NamedType& candidate : candidates) {
    if (same_layout(first, candidate.type)) continue;
    throw Error(fmt::format("several different types are called '{}'", first.spelling()),
                "reach it through a variable of a function in the file that defines it");
  }
  return first;
}

std::vector<std::string_view> split_words(std::string_view text) {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find(' '), text.size());
    const std::string_view word = text.substr(0, length);
    if (!word.empty() && word != "const" && word != "volatile") words.push_back(word);
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return words;
}

/// C's own integer types, however they are spelled; compilers each name them their own way.
std::optional<Type> basic_type(TypeTable& table, const std::vector<std::string_view>& words) {
  std::size_t known = 0;
  const auto count = [&](std::string_view word) {
    const auto times = static_cast<std::size_t>(std::count(words.begin(), words.end(), word));
    known += times;
    return times;
  };
  const bool is_unsigned = count("unsigned") != 0;
  const bool is_signed = count("signed") != 0;
  const bool is_char = count("char") != 0;
  const bool is_short = count("short") != 0;
  const std::size_t longs = count("long");
  count("int");
  if (known != words.size()) return std::nullopt;
  // Whether plain char has a sign depends on the architecture and on the kernel's version.
  if (is_char && !is_signed && !is_unsigned) return table.find(TypeKind::Integer, "char");

  TypeInfo info;
  info.kind = TypeKind::Integer;
  info.is_signed = !is_unsigned;
  info.is_character = is_char;
  info.size = 4;
  info.name = is_unsigned ? "unsigned int" : "int";
  if (is_char) {
    info.size = 1;
    info.name = is_unsigned ? "unsigned char" : "signed char";
  } else if (is_short) {
    info.size = 2;
    info.name.insert(0, "short ");
  } else if (longs != 0) {
    info.size = longs == 1 ? table.word_size() : 8;
    info.name.insert(0, longs == 1 ? "long " : "long long ");
  }
  return table.add(std::move(info));
}

}  // namespace

void check_type_depth(unsigned depth) {
  if (depth > kMaxTypeDepth) throw Error("the debug information is damaged: a type holds itself");
}

const TypeInfo& TypeTable::info(std::uint64_t id) {
  auto known = infos_.find(id);
  if (known == infos_.end()) known = infos_.emplace(id, id == 0 ? TypeInfo{} : read(id)).first;
  return known->second;
}

std::optional<Type> TypeTable::find(TypeKind kind, std::string_view name) {
  const std::pair key{kind, std::string(name)};
  if (const auto known = found_.find(key); known != found_.end()) return known->second;
  std::optional<Type> type = choose(definitions(kind, name));
  if (!type && parent() != nullptr) type = parent()->find(kind, name);
  found_.emplace(key, type);
  return type;
}

std::optional<std::int64_t> TypeTable::enumerator(std::string_view name) {
  const std::vector<std::int64_t> values = enumerator_values(name);
  if (values.empty()) return parent() != nullptr ? parent()->enumerator(name) : std::nullopt;
  for (const std::int64_t value : values) {
    if (value == values.front()) continue;
    throw Error(fmt::format("the enumerator '{}' is {} in one file and {} in another", name,
                            values.front(), value),
                "write the number that you mean");
  }
  return values.front();
}

Type TypeTable::add(TypeInfo info) {
  infos_.emplace(next_added_, std::move(info));
  return {*this, next_added_++};
}

Type TypeTable::pointer_to(Type target) {
  if (const auto known = pointers_.find(target.id()); known != pointers_.end()) {
    return known->second;
  }
  TypeInfo info;
  info.kind = TypeKind::Pointer;
  info.size = word_size_;
  info.target = target;
  return pointers_[target.id()] = add(std::move(info));
}

std::optional<Type> find_type(TypeTable& table, std::string_view name) {
  name = name.substr(0, name.find_last_not_of(' ') + 1);
  if (name.ends_with('*')) {
    const std::optional<Type> pointee = find_type(table, name.substr(0, name.size() - 1));
    return pointee ? std::optional(pointee->pointer_to()) : std::nullopt;
  }
  for (const std::string_view tag : {"class ", "struct "}) {
    // A template's arguments hold spaces.
    const bool is_class = tag == "class " || name.ends_with('>');
    if (is_class && name.starts_with(tag))
      return table.find(TypeKind::Struct, name.substr(tag.size()));
  }
  if (name.ends_with('>')) return table.find(TypeKind::Struct, name);
  const std::vector<std::string_view> words = split_words(name);
  if (words.empty()) return std::nullopt;
  if (words.size() == 2) {
    if (words[0] == "struct") return table.find(TypeKind::Struct, words[1]);
    if (words[0] == "union") return table.find(TypeKind::Union, words[1]);
    if (words[0] == "enum") return table.find(TypeKind::Enum, words[1]);
  }
  if (const std::optional<Type> basic = basic_type(table, words)) return basic;
  if (words.size() != 1) return table.find(TypeKind::Integer, name);
  if (words[0] == "void") return table.void_type();
  for (const TypeKind kind :
       {TypeKind::Typedef, TypeKind::Struct, TypeKind::Union, TypeKind::Enum, TypeKind::Integer}) {
    if (const std::optional<Type> type = table.find(kind, words[0])) return type;
  }
  return std::nullopt;
}

}  // namespace tapvm::target
