// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/dwarf/dwarf_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "compiler/target/model/error.hpp"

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

Dwarf* begin_dwarf(ElfFile& elf) {
  Dwarf* dwarf = dwarf_begin_elf(elf.dwarf_handle(), DWARF_C_READ, nullptr);
  if (dwarf != nullptr) return dwarf;
  throw Error(fmt::format("cannot read the DWARF of {}: {}", elf.path(), dwarf_errmsg(-1)));
}

/// For a skeleton, the unit in its own file, and for that unit its skeleton; if it is found.
std::optional<Dwarf_Die> other_half(Dwarf_Die unit, std::uint8_t own_kind) {
  std::uint8_t kind = 0;
  Dwarf_Die half;
  const bool is_split =
      dwarf_cu_info(unit.cu, nullptr, &kind, nullptr, &half, nullptr, nullptr, nullptr) == 0 &&
      kind == own_kind && half.addr != nullptr;
  return is_split ? std::optional(half) : std::nullopt;
}

/// Returns whether every unit was visited. `visit` takes a unit and its DW_UT_ kind.
template <typename Visitor>
bool each_unit_in(Dwarf* dwarf, const std::string& path, const Visitor& visit) {
  Dwarf_CU* next = nullptr;
  Dwarf_Die unit;
  std::uint8_t kind = 0;
  int status = 0;
  while ((status = dwarf_get_units(dwarf, next, &next, nullptr, &kind, &unit, nullptr)) == 0) {
    if (unit.addr != nullptr && !visit(unit, kind)) return false;
  }
  if (status < 0) {
    throw Error(fmt::format("the DWARF of {} is damaged: {}", path, dwarf_errmsg(-1)));
  }
  return true;
}

/// The names of the files of split units that libdw does not find.
std::vector<std::string> missing_halves(Dwarf* dwarf, const std::string& path) {
  std::vector<std::string> names;
  each_unit_in(dwarf, path, [&](Dwarf_Die unit, std::uint8_t kind) {
    if (kind == DW_UT_skeleton && !other_half(unit, kind)) {
      const unsigned name = has(unit, DW_AT_dwo_name) ? DW_AT_dwo_name : DW_AT_GNU_dwo_name;
      names.emplace_back(text_of(unit, name));
    }
    return true;
  });
  return names;
}

}  // namespace

DwarfFile::DwarfFile(std::shared_ptr<ElfFile> elf, DwarfOptions options)
    : elf_(std::move(elf)), options_(std::move(options)), dwarf_(begin_dwarf(*elf_), dwarf_end) {
  if (elf_->find_section(".debug_sup") != nullptr ||
      (elf_->find_section(".gnu_debugaltlink") != nullptr && !options_.supplement)) {
    throw Error(fmt::format("part of the DWARF of {} is in a file that is not read", elf_->path()),
                is_program() ? "run dwz without --dwarf-5" : "use a copy that dwz has not changed");
  }
  if (is_program()) find_split_units();
  if (options_.supplement) {
    supplement_.reset(begin_dwarf(*options_.supplement));
    dwarf_setalt(handle(), supplement_.get());
  }
}

void DwarfFile::find_split_units() {
  std::vector<std::string> missing = missing_halves(handle(), elf_->path());
  if (missing.empty()) return;
  // libdw looks beside the file too, but only if it has opened that itself.
  descriptor_ = open_to_read(elf_->path());
  Handle opened(dwarf_begin(descriptor_.get(), DWARF_C_READ), dwarf_end);
  Dwarf_CU* first = nullptr;
  if (opened &&
      dwarf_get_units(opened.get(), nullptr, &first, nullptr, nullptr, nullptr, nullptr) == 0) {
    std::vector<std::string> still_missing = missing_halves(opened.get(), elf_->path());
    if (still_missing.size() < missing.size()) {
      dwarf_ = std::move(opened);
      missing = std::move(still_missing);
    }
  }
  if (missing.empty() || !options_.warn) return;
  options_.warn(fmt::format(
      "{} has split DWARF, and {} of its files, such as {}, cannot be read beside it or where it "
      "was built; their code is known only by its symbols",
      elf_->path(), missing.size(), missing.front()));
}

Dwarf_CFI* DwarfFile::frames(Address address) {
  if (Dwarf_CFI* own = dwarf_getcfi(handle())) {
    // A program's objects may each have chosen another table.
    Dwarf_Frame* row = nullptr;
    const bool covers = !is_program() || dwarf_cfi_addrframe(own, address, &row) == 0;
    const std::unique_ptr<Dwarf_Frame, void (*)(void*)> guard(row, std::free);
    if (covers) return own;
  }
  if (!unwind_frames_ && !elf_->is_relocatable()) {
    unwind_frames_.reset(dwarf_getcfi_elf(elf_->loaded().handle()));
  }
  return unwind_frames_.get();
}

void DwarfFile::each_unit(const UnitVisitor& visit) {
  const auto visit_plain = [&](Dwarf_Die unit, std::uint8_t) { return visit(unit); };
  const auto visit_whole = [&](Dwarf_Die unit, std::uint8_t kind) {
    if (kind != DW_UT_skeleton) return visit(unit);
    if (!is_program()) {
      throw Error(fmt::format("{} has split DWARF, which is not supported", elf_->path()),
                  "build the kernel without CONFIG_DEBUG_INFO_SPLIT");
    }
    // Its file may hold units of types too.
    const std::optional<Dwarf_Die> half = other_half(unit, kind);
    return !half || each_unit_in(dwarf_cu_getdwarf(half->cu), elf_->path(), visit_plain);
  };
  if (each_unit_in(handle(), elf_->path(), visit_whole) && supplement_) {
    each_unit_in(supplement_.get(), options_.supplement->path(), visit_plain);
  }
}

std::optional<Dwarf_Die> DwarfFile::unit_at(Address address) {
  Dwarf_Die listed;
  if (dwarf_addrdie(handle(), address, &listed) != nullptr) {
    return other_half(listed, DW_UT_skeleton).value_or(listed);
  }
  // Clang leaves the table of address ranges to the assembler.
  const auto begin_of = [](const auto& each) { return each.first.begin; };
  if (!unit_ranges_) {
    std::vector<std::pair<Range, Dwarf_Die>> all;
    each_unit([&](Dwarf_Die unit) {
      for (const Range& range : ranges_of(unit)) {
        if (!is_discarded(range)) all.emplace_back(range, unit);
      }
      return true;
    });
    std::ranges::stable_sort(all, {}, begin_of);
    unit_ranges_ = std::move(all);
  }
  const auto next = std::ranges::upper_bound(*unit_ranges_, address, {}, begin_of);
  if (next == unit_ranges_->begin() || !std::prev(next)->first.contains(address)) {
    return std::nullopt;
  }
  return std::prev(next)->second;
}

const DwarfFile::UnitFiles& DwarfFile::unit_files(Dwarf_Die die) {
  const auto [place, is_new] = files_.try_emplace(die.cu);
  UnitFiles& result = place->second;
  Dwarf_Die unit;
  if (!is_new || dwarf_diecu(&die, &unit, nullptr, nullptr) == nullptr) return result;

  Dwarf_Files* table = nullptr;
  std::size_t count = 0;
  Dwarf_Die with_lines = other_half(unit, DW_UT_split_compile).value_or(unit);
  if (dwarf_getsrcfiles(&with_lines, &table, &count) != 0) count = 0;
  std::vector<std::string_view> paths;
  std::string_view tree;
  for (std::size_t i = 0; i < count; ++i) {
    const char* text = dwarf_filesrc(table, i, nullptr, nullptr);
    const std::string_view path = paths.emplace_back(text != nullptr ? text : "");
    const std::size_t headers = path.rfind("/include/linux/");
    if (tree.empty() && !is_program() && headers != std::string_view::npos)
      tree = path.substr(0, headers + 1);
  }
  const std::string_view directory = text_of(unit, DW_AT_comp_dir);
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
    // A unit that several share has whole paths.
    if (unit.cu != die.cu) {
      place.file = relative_path(place.file, {}, text_of(unit_of(die), DW_AT_comp_dir));
    }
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
