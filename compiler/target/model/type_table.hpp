// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/target/model/type.hpp"

namespace tapvm::target {

/// No honest type nests deeper; a damaged file could make one endless.
inline constexpr unsigned kMaxTypeDepth = 128;
/// Throws once `depth` passes that limit.
void check_type_depth(unsigned depth);

/// A type that a name may mean.
struct NamedType {
  Type type;
  bool is_public = false;  ///< From a header under include/, and so preferred to its namesakes.
};

/// The types of one object. A source decodes them; this class remembers and chooses. Id 0 is void.
class TypeTable {
 public:
  explicit TypeTable(unsigned word_size) : word_size_(word_size) {}
  TypeTable(const TypeTable&) = delete;
  TypeTable& operator=(const TypeTable&) = delete;
  virtual ~TypeTable() = default;

  /// Names that are not found here are sought in the table that `parent` returns, if any.
  void set_parent(std::function<TypeTable*()> parent) { parent_ = std::move(parent); }

  [[nodiscard]] const TypeInfo& info(std::uint64_t id);
  /// The definition of that kind and name. Throws if the name has several that differ.
  [[nodiscard]] std::optional<Type> find(TypeKind kind, std::string_view name);
  [[nodiscard]] std::optional<std::int64_t> enumerator(std::string_view name);
  /// Adds a type that the source does not hold.
  [[nodiscard]] Type add(TypeInfo info);
  [[nodiscard]] Type pointer_to(Type target);
  [[nodiscard]] Type void_type() { return {*this, 0}; }
  [[nodiscard]] unsigned word_size() const { return word_size_; }

 protected:
  [[nodiscard]] static bool is_added(std::uint64_t id) { return id >= kFirstAdded; }
  virtual TypeInfo read(std::uint64_t id) = 0;
  /// Definitions only. May stop at the first public one.
  virtual std::vector<NamedType> definitions(TypeKind kind, std::string_view name) = 0;
  virtual std::vector<std::int64_t> enumerator_values(std::string_view name) = 0;

 private:
  static constexpr std::uint64_t kFirstAdded = std::uint64_t{1} << 63;

  TypeTable* parent() { return parent_ ? parent_() : nullptr; }

  unsigned word_size_;
  std::function<TypeTable*()> parent_;
  std::map<std::uint64_t, TypeInfo> infos_;
  std::map<std::pair<TypeKind, std::string>, std::optional<Type>> found_;
  std::map<std::uint64_t, Type> pointers_;
  std::uint64_t next_added_ = kFirstAdded;
};

/// Implements Object::find_type.
[[nodiscard]] std::optional<Type> find_type(TypeTable& table, std::string_view name);

}  // namespace tapvm::target
