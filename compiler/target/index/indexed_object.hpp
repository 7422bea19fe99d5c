// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <optional>

#include "compiler/target/index/keys.hpp"
#include "compiler/target/index/store.hpp"
#include "compiler/target/model/provider.hpp"

namespace tapvm::target {

/// The kernel or one module, as an index holds it.
class IndexedObject final : public SymbolTable, public TypeTable, public DebugInfo {
 public:
  IndexedObject(std::shared_ptr<Store> store, std::uint32_t number, unsigned word_size);

  std::vector<Symbol> starting_with(std::string_view prefix) override;
  void each_below(Address address, const SymbolTable::Visitor& visit) override;
  const std::vector<ForbiddenRange>& forbidden() override;

  void each_routine(const Pattern& name, const Pattern* file,
                    const DebugInfo::Visitor& visit) override;
  std::optional<Routine> routine_at(Address address) override;
  Frame frame(const Routine& routine) override;
  std::vector<Statement> statements(const Routine& routine) override;
  std::vector<Global> globals(std::string_view name, bool external_only) override;
  std::optional<Global> static_beside(const Routine& routine, std::uint32_t scope,
                                      std::string_view name) override;

 private:
  TypeInfo read(std::uint64_t id) override;
  std::vector<NamedType> definitions(TypeKind kind, std::string_view name) override;
  std::vector<std::int64_t> enumerator_values(std::string_view name) override;

  /// Empty if there is none.
  std::string record(Table table, std::string_view key);
  /// Reads a record that is one item after another.
  template <typename Reader>
  auto items(Table table, std::string_view key, Reader read_item);
  /// Like Store::scan, with the object and the table left out of the keys.
  void scan(Table table, std::string_view prefix, std::string_view from,
            const Store::Visitor& visit);
  Routine routine(Address entry);

  std::shared_ptr<Store> store_;
  std::uint32_t number_;
  std::optional<std::vector<ForbiddenRange>> forbidden_;
};

}  // namespace tapvm::target
