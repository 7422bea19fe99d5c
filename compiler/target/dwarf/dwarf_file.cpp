// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/dwarf/dwarf_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "compiler/target/error.hpp"

namespace tapvm::target {
namespace {

std::string relative_path(std::string_view path, std::string_view tree,
                          std::string_view directory) {
  if (!tree.empty() && path.starts_with(tree)) {
    path.remove_prefix(tree.size());
  } else if (!directory.empty() && path.starts_with(directory) &&
             path.substr(directory.size()).starts_with('/')) {
    path.remove_prefix(directory.size() + 1);
  }
  while (path.starts_with("./")) path.remove_prefix(2);
  return std::string(path);
}

}  // namespace

DwarfFile::DwarfFile(std::shared_ptr<ElfFile> elf, bool is_program)
    : elf_(std::move(elf)), is_program_(is_program), dwarf_(nullptr, dwarf_end) {
  // libdw is to see a module's sections already relocated.
  for (const Section& section : elf_->sections()) {
    if (section.name.starts_with(".debug_")) elf_->contents(section);
  }
  dwarf_.reset(dwarf_begin_elf(elf_->handle(), DWARF_C_READ, nullptr));
  if (!dwarf_) {
    throw Error(fmt::format("cannot read the DWARF of {}: {}", elf_->path(), dwarf_errmsg(-1)));
  }
}

Dwarf_CFI* DwarfFile::frames(Address address) {
  if (Dwarf_CFI* own = dwarf_getcfi(handle())) {
    // A program's objects may each have chosen another table.
    Dwarf_Frame* row = nullptr;
    const bool covers = !is_program_ || dwarf_cfi_addrframe(own, address, &row) == 0;
    const std::unique_ptr<Dwarf_Frame, void (*)(void*)> guard(row, std::free);
    if (covers) return own;
  }
  if (!unwind_frames_ && !elf_->is_relocatable()) {
    unwind_frames_.reset(dwarf_getcfi_elf(elf_->loaded().handle()));
  }
  return unwind_frames_.get();
}

void DwarfFile::each_unit(const UnitVisitor& visit) {
  Dwarf_CU* next = nullptr;
  Dwarf_Die unit;
  std::uint8_t kind = 0;
  int status = 0;
  while ((status = dwarf_get_units(handle(), next, &next, nullptr, &kind, &unit, nullptr)) == 0) {
    if (kind == DW_UT_skeleton) {
      throw Error(fmt::format("{} has split DWARF, which is not supported", elf_->path()),
                  is_program_ ? "build it without -gsplit-dwarf"
                              : "build the kernel without CONFIG_DEBUG_INFO_SPLIT");
    }
    if (unit.addr != nullptr && !visit(unit)) return;
  }
  if (status < 0) {
    throw Error(fmt::format("the DWARF of {} is damaged: {}", elf_->path(), dwarf_errmsg(-1)));
  }
  // dwz moves what the files of a package share into one more.
  Dwarf* shared = dwarf_getalt(handle());
  next = nullptr;
  while (shared != nullptr &&
         dwarf_get_units(shared, next, &next, nullptr, &kind, &unit, nullptr) == 0) {
    if (unit.addr != nullptr && !visit(unit)) return;
  }
}

std::optional<Dwarf_Die> DwarfFile::unit_at(Address address) {
  Dwarf_Die unit;
  if (dwarf_addrdie(handle(), address, &unit) != nullptr) return unit;
  // Clang leaves the table of address ranges to the assembler.
  std::optional<Dwarf_Die> found;
  each_unit([&](Dwarf_Die candidate) {
    if (dwarf_haspc(&candidate, address) > 0) found = candidate;
    return !found;
  });
  return found;
}

const DwarfFile::UnitFiles& DwarfFile::unit_files(Dwarf_Die die) {
  const auto [place, is_new] = files_.try_emplace(die.cu);
  UnitFiles& result = place->second;
  Dwarf_Die unit;
  if (!is_new || dwarf_diecu(&die, &unit, nullptr, nullptr) == nullptr) return result;

  Dwarf_Files* table = nullptr;
  std::size_t count = 0;
  if (dwarf_getsrcfiles(&unit, &table, &count) != 0) count = 0;
  std::vector<std::string_view> paths;
  std::string_view tree;
  for (std::size_t i = 0; i < count; ++i) {
    const char* text = dwarf_filesrc(table, i, nullptr, nullptr);
    const std::string_view path = paths.emplace_back(text != nullptr ? text : "");
    const std::size_t headers = path.rfind("/include/linux/");
    if (tree.empty() && !is_program_ && headers != std::string_view::npos)
      tree = path.substr(0, headers + 1);
  }
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
  const std::string_view directory = text != nullptr ? text : "";
  for (const std::string_view path : paths) {
    result.files.push_back(relative_path(path, tree, directory));
  }
  result.name = relative_path(name_of(unit), tree, directory);
  return result;
}

const std::vector<std::string>& DwarfFile::files(Dwarf_Die die) {
  return unit_files(die).files;
}

bool DwarfFile::uses_file(Dwarf_Die unit, const Pattern& file) {
  const std::vector<std::string>& paths = files(unit);
  return std::any_of(paths.begin(), paths.end(),
                     [&](const std::string& path) { return file.matches_path(path); });
}

std::string DwarfFile::unit_name(Dwarf_Die unit) {
  return unit_files(unit).name;
}

SourcePlace DwarfFile::declared(Dwarf_Die die) {
  SourcePlace place;
  place.line = static_cast<unsigned>(number_of(die, DW_AT_decl_line).value_or(0));
  Dwarf_Attribute attribute;
  Dwarf_Word index = 0;
  Dwarf_Die unit;
  if (dwarf_formudata(dwarf_attr_integrate(&die, DW_AT_decl_file, &attribute), &index) == 0 &&
      dwarf_cu_die(attribute.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) !=
          nullptr &&
      index < files(unit).size()) {
    place.file = files(unit)[index];
  }
  return place;
}

bool is_public_definition(DwarfFile& file, Dwarf_Die type) {
  if (tag_of(type) == DW_TAG_base_type) return true;
  const SourcePlace place = file.declared(type);
  const std::string_view path = place.file;
  return path.starts_with("include/") ||
         (path.starts_with("arch/") && path.find("/include/") != std::string_view::npos);
}

}  // namespace tapvm::target
