// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "compiler/target/dwarf/definitions.hpp"
#include "compiler/target/dwarf/dies.hpp"
#include "compiler/target/dwarf/qualified_names.hpp"
#include "compiler/target/dwarf/source.hpp"
#include "compiler/target/files/elf_file.hpp"
#include "compiler/target/model/pattern.hpp"

namespace tapvm::target {

/// The DWARF of one ELF file, and the ways to the right compilation units in it.
class DwarfFile {
 public:
  /// Returns whether to go on.
  using UnitVisitor = std::function<bool(Dwarf_Die unit)>;

  /// Throws an Error that names the file.
  explicit DwarfFile(std::shared_ptr<ElfFile> elf, DwarfOptions options = {});

  [[nodiscard]] Dwarf* handle() const { return dwarf_.get(); }
  [[nodiscard]] ElfFile& elf() const { return *elf_; }
  /// Whether this is a program or library, not the kernel or a module.
  [[nodiscard]] bool is_program() const { return options_.is_program; }
  /// The table that describes the stack frame at an address; null if there is none.
  [[nodiscard]] Dwarf_CFI* frames(Address address);

  /// A unit that was split off into a file of its own is visited in place of its skeleton.
  void each_unit(const UnitVisitor& visit);
  /// Visits at least the units that hold an entry with a matching name which `wanted` accepts.
  void each_unit_naming(const Pattern& name, const std::function<bool(Dwarf_Die)>& wanted,
                        const UnitVisitor& visit);
  /// The same, for functions and globals.
  void each_unit_defining(const Pattern& name, const std::function<bool(Dwarf_Die)>& wanted,
                          const UnitVisitor& visit);
  [[nodiscard]] std::optional<Dwarf_Die> unit_at(Address address);

  /// The files of an entry's unit, by number, relative to the source tree.
  [[nodiscard]] const std::vector<std::string>& files(Dwarf_Die die);
  [[nodiscard]] bool uses_file(Dwarf_Die unit, const Pattern& file);
  [[nodiscard]] std::string unit_name(Dwarf_Die unit);
  [[nodiscard]] SourcePlace declared(Dwarf_Die die);
  /// With the namespaces and classes around it, as in C++.
  [[nodiscard]] const std::string& qualified_name(Dwarf_Die die) { return names_.of(die); }

 private:
  using Handle = std::unique_ptr<Dwarf, int (*)(Dwarf*)>;

  struct UnitFiles {
    std::string name;
    std::vector<std::string> files;
  };

  const UnitFiles& unit_files(Dwarf_Die die);
  bool names_are_searchable();
  void find_split_units();

  std::shared_ptr<ElfFile> elf_;
  DwarfOptions options_;
  Descriptor descriptor_;
  Handle supplement_{nullptr, dwarf_end};
  Handle dwarf_;
  std::unique_ptr<Dwarf_CFI, int (*)(Dwarf_CFI*)> unwind_frames_{nullptr, dwarf_cfi_end};
  std::unordered_map<const Dwarf_CU*, UnitFiles> files_;
  std::optional<std::vector<std::pair<Range, Dwarf_Die>>> unit_ranges_;  // By address.
  std::optional<bool> names_are_searchable_;
  std::optional<Definitions> definitions_;
  QualifiedNames names_;
};

/// Whether a type is one of C's own, or from a header that the whole kernel can see.
[[nodiscard]] bool is_public_definition(DwarfFile& file, Dwarf_Die type);

}  // namespace tapvm::target
