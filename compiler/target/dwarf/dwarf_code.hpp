// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "compiler/target/dwarf/dwarf_types.hpp"
#include "compiler/target/model/debug_info.hpp"
#include "compiler/target/model/symbol_table.hpp"

namespace tapvm::target {

/// A routine with the entries that it was read from.
struct DwarfRoutine {
  Routine routine;
  std::vector<Dwarf_Die> dies;  ///< One for each scope.
};

class DwarfCode final : public DebugInfo {
 public:
  DwarfCode(std::shared_ptr<DwarfTypes> types, std::shared_ptr<SymbolTable> symbols);

  void each_routine(const Pattern& name, const Pattern* file, const Visitor& visit) override;
  std::optional<Routine> routine_at(Address address) override;
  Frame frame(const Routine& routine) override;
  std::vector<Statement> statements(const Routine& routine) override;
  std::vector<Call> calls(const Routine& routine, std::uint32_t scope) override;
  void each_line(const LineVisitor& visit) override;
  std::vector<Global> globals(std::string_view name, bool external_only) override;
  std::optional<Global> static_beside(const Routine& routine, std::uint32_t scope,
                                      std::string_view name) override;

 private:
  struct Unit {
    const Dwarf_CU* identity;
    std::vector<DwarfRoutine> routines;
    std::map<Address, const DwarfRoutine*> by_end;  ///< Of each of its ranges.
  };

  std::shared_ptr<const Unit> read_unit(Dwarf_Die die);
  std::vector<Global> search_globals(std::string_view name, bool external_only);
  /// Valid until the next unit is read.
  const DwarfRoutine* find(Address address);

  std::shared_ptr<DwarfTypes> types_;
  std::shared_ptr<SymbolTable> symbols_;
  DwarfFile& file_;
  std::shared_ptr<const Unit> recent_;
  std::map<const Dwarf_CU*, std::shared_ptr<const Unit>> kept_;
  std::map<std::pair<std::string, bool>, std::vector<Global>> globals_;
};

[[nodiscard]] std::vector<DwarfRoutine> read_routines(DwarfFile& file, SymbolTable& symbols,
                                                      Dwarf_Die unit);
/// Adds a scope for each further place at which an inlined instance is entered, or else marks
/// the instance.
void add_repeated_entries(DwarfFile& file, DwarfRoutine& read);
[[nodiscard]] Frame read_frame(DwarfTypes& types, const DwarfRoutine& routine);
[[nodiscard]] std::vector<Statement> read_statements(DwarfFile& file, const DwarfRoutine& routine);
[[nodiscard]] std::vector<Call> read_calls(const DwarfRoutine& routine, std::uint32_t scope);
/// Nothing for a static that is only declared, or that left no trace.
[[nodiscard]] std::optional<Global> read_global(DwarfTypes& types, Dwarf_Die die);
/// False for `extern int table[]` and the like, which another unit may say more about.
[[nodiscard]] bool is_complete(const Global& global);

}  // namespace tapvm::target
