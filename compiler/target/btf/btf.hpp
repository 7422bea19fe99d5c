// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "compiler/target/model/provider.hpp"

struct btf;

namespace tapvm::target {

/// The BTF of the kernel, or of a module on top of the kernel's.
class Btf final : public TypeTable, public Declarations {
 public:
  /// `base` is used if the data is split BTF. Throws an Error that names `origin`.
  Btf(std::string_view data, std::string origin, unsigned word_size, Lazy<Btf> base);

  std::vector<Prototype> functions(std::string_view name) override;
  std::optional<Type> variable(std::string_view name) override;

 private:
  TypeInfo read(std::uint64_t id) override;
  std::vector<NamedType> definitions(TypeKind kind, std::string_view name) override;
  std::vector<std::int64_t> enumerator_values(std::string_view name) override;

  /// This object's own entries of that name.
  std::vector<std::uint32_t> named(std::string_view name);
  std::uint32_t unit_of(std::uint32_t function);
  [[nodiscard]] const char* text(std::uint32_t offset) const;
  [[nodiscard]] Type type(std::uint32_t id) { return {*this, id}; }

  std::string origin_;
  std::shared_ptr<Btf> base_;
  std::unique_ptr<btf, void (*)(btf*)> btf_;
  std::uint32_t first_id_ = 1;
  std::vector<std::uint32_t> unit_ends_;
  unsigned questions_ = 0;
  std::unordered_multimap<std::string_view, std::uint32_t> by_name_;
};

}  // namespace tapvm::target
