// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tapvm::target {

class TypeTable;
struct TypeInfo;
struct Member;

/// Stored in indexes: append only.
enum class TypeKind : std::uint8_t {
  Void,
  Integer,
  Float,
  Pointer,
  Array,
  Struct,
  Union,
  Enum,
  Function,
  Typedef,
  Const,
  Volatile,
  Unsupported,
};

/// A cheap handle to a C type, read on demand and valid as long as its Target. Default: void.
class Type {
 public:
  Type() = default;
  Type(TypeTable& table, std::uint64_t id) : table_(&table), id_(id) {}

  /// This type as written, typedefs and qualifiers included.
  [[nodiscard]] const TypeInfo& info() const;
  const TypeInfo* operator->() const { return &info(); }

  /// Without typedefs and qualifiers.
  [[nodiscard]] Type stripped() const;
  /// Stripped, and a mere declaration replaced by its definition if one is known.
  [[nodiscard]] Type resolved() const;
  /// sizeof; 0 for void, functions, incomplete types and flexible arrays.
  [[nodiscard]] std::uint64_t size() const;
  /// Looks through typedefs, declarations and anonymous members; the offset is from the start.
  [[nodiscard]] std::optional<Member> find_member(std::string_view name) const;
  /// As C spells it, the way listings show it: "struct file*", "char const*", "int[4]".
  [[nodiscard]] std::string spelling() const;
  /// The type of `&x` for an x of this type. Not for the default-constructed void.
  [[nodiscard]] Type pointer_to() const;

  [[nodiscard]] TypeTable* table() const { return table_; }
  [[nodiscard]] std::uint64_t id() const { return id_; }
  /// Identity of handles. One C type can have many: compare resolved().spelling() for that.
  bool operator==(const Type&) const = default;

 private:
  TypeTable* table_ = nullptr;
  std::uint64_t id_ = 0;
};

struct Member {
  std::string name;  ///< Empty for an anonymous structure or union.
  Type type;
  std::uint64_t bit_offset = 0;  ///< From the lowest bit of the first byte.
  unsigned bit_size = 0;         ///< 0 unless a bit-field.
};

struct Enumerator {
  std::string name;
  std::int64_t value = 0;
};

struct TypeInfo {
  TypeKind kind = TypeKind::Void;
  std::string name;             ///< Without "struct "; empty if anonymous.
  std::uint64_t size = 0;       ///< Bytes; 0 for arrays, typedefs, qualifiers: see Type::size().
  bool is_signed = false;       ///< Integer and Enum.
  bool is_character = false;    ///< Integer: one of the three char types.
  bool is_declaration = false;  ///< Struct, Union or Enum without a body.
  bool is_pinned = false;       ///< A C++ class that cannot be copied bit by bit.
  bool is_irregular = false;    ///< Passed by rules of its own, as a vector is.
  Type target;                  ///< Pointee, element, function result, or the underlying type.
  std::uint64_t count = 0;      ///< Array elements; 0 if flexible. `a[2][3]` is nested arrays.
  std::vector<Member> members;  ///< Struct and Union.
  std::vector<Enumerator> enumerators;
};

}  // namespace tapvm::target
