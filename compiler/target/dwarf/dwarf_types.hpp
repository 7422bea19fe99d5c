// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <optional>

#include "compiler/target/dwarf/dwarf_file.hpp"
#include "compiler/target/model/type_table.hpp"

namespace tapvm::target {

class DwarfTypes final : public TypeTable {
 public:
  explicit DwarfTypes(std::shared_ptr<DwarfFile> file);

  [[nodiscard]] DwarfFile& file() const { return *file_; }
  /// The type that an entry is.
  [[nodiscard]] Type type_at(Dwarf_Die die);
  /// The type that an entry has.
  [[nodiscard]] Type type_of(Dwarf_Die die);
  /// Nothing for void and for added types.
  [[nodiscard]] std::optional<Dwarf_Die> die_of(Type type) const;

 private:
  TypeInfo read(std::uint64_t id) override;
  std::vector<NamedType> definitions(TypeKind kind, std::string_view name) override;
  std::vector<std::int64_t> enumerator_values(std::string_view name) override;

  TypeInfo read_array(Dwarf_Die die);
  TypeInfo read_complex(Dwarf_Die die);
  void add_variants(Dwarf_Die part, TypeInfo& owner);
  Member read_member(Dwarf_Die die);

  std::shared_ptr<DwarfFile> file_;
};

/// Unsupported for an entry that is not a type.
[[nodiscard]] TypeKind type_kind_of(Dwarf_Die die);

}  // namespace tapvm::target
