// SPDX-License-Identifier: GPL-2.0-or-later
// Chooses the source of facts for a program or library.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "compiler/target/dwarf/source.hpp"
#include "compiler/target/files/debug_places.hpp"
#include "compiler/target/files/elf_file.hpp"
#include "compiler/target/model/provider.hpp"
#include "compiler/target/program/binary.hpp"
#include "compiler/target/program/paths.hpp"
#include "compiler/target/search/programs.hpp"

namespace tapvm::target {
namespace {

constexpr bool kHasDwarfReader = TAPVM_DWARF != 0;

void require_probeable(const ElfFile& file, const Architecture& kernel) {
  const Architecture& own = file.architecture();
  const bool is_narrow = own.elf_machine == kernel.kernel->narrow_machine;
  if (&own == &kernel || (is_narrow && !own.kernel_numbers.empty())) return;
  if (is_narrow) {
    throw Error(fmt::format("{} is a 32-bit program, which the uprobes of {} do not support",
                            file.path(), kernel.name));
  }
  throw Error(
      fmt::format("{} is for {}, but the kernel is for {}", file.path(), own.name, kernel.name),
      "give the target's kernel with -r, and its files with --sysroot");
}

std::vector<std::string> debug_places(Installation& machine, ElfFile& file,
                                      const ProgramPlace& where) {
  std::vector<std::string> places =
      debug_places_in(file, where.way == where.name ? where.name : "");
  if (!where.root.empty()) {
    for (const std::string& place : debug_places_in(file, where.within_root)) {
      places.push_back(where.root + place);
    }
  }
  for (std::string& place : places) place = machine.rooted(real_path(machine.rooted({}), place));
  return places;
}

std::shared_ptr<ElfFile> find_debug_file(Installation& machine,
                                         const std::shared_ptr<ElfFile>& file,
                                         const std::vector<std::string>& places) {
  const auto consider = [&](const std::string& path) -> std::shared_ptr<ElfFile> {
    std::shared_ptr<ElfFile> found = path != file->path() ? machine.open_elf(path) : nullptr;
    if (!found) return nullptr;
    if (!is_same_build(*file, *found)) {
      machine.warn(
          fmt::format("{} is from another build of {}; it is not used", path, file->path()));
      return nullptr;
    }
    found->set_loaded(file);
    return found;
  };
  for (const std::string& place : places) {
    if (std::shared_ptr<ElfFile> found = consider(place)) return found;
  }
  if constexpr (kHasDwarfReader) {
    if (const auto path = machine.fetch_debug_file(file->build_id())) return consider(*path);
  }
  return nullptr;
}

/// Where the file may be that dwz calls `name` in `debug_file`.
std::vector<std::string> supplement_places(Installation& machine, const ProgramPlace& where,
                                           const ElfFile& debug_file, const std::string& name,
                                           const BuildId& id) {
  const std::string root = machine.rooted({});
  std::vector<std::string> places = places_by_id(id);
  if (name.starts_with('/')) places.push_back(name);
  for (std::size_t i = 0, count = places.size(); !where.root.empty() && i < count; ++i) {
    places.push_back(where.root + places[i]);
  }
  if (!name.starts_with('/')) {
    const std::string& own = debug_file.path();
    std::string from = own.substr(own.starts_with(root) ? root.size() : 0);
    if (from == where.way) from = where.root.empty() ? where.name : where.root + where.within_root;
    places.push_back(fmt::format("{}/{}", directory_of(from), name));
  }
  for (std::string& place : places) place = machine.rooted(real_path(root, place));
  return places;
}

/// Gives a program the DWARF of `debug_file`, unless the part that dwz took from it is missing.
[[maybe_unused]] void add_whole_dwarf(Installation& machine, const ProgramPlace& where,
                                      const std::shared_ptr<ElfFile>& debug_file,
                                      Provider& provider) {
  DwarfOptions options{.is_program = true,
                       .warn = [&machine](const std::string& text) { machine.warn(text); }};
  const std::string_view link = debug_file->contents(".gnu_debugaltlink");
  if (const std::size_t end = link.find('\0'); end != std::string_view::npos) {
    const std::string name(link.substr(0, end));
    const BuildId id(link.begin() + static_cast<std::ptrdiff_t>(end) + 1, link.end());
    const std::vector<std::string> places =
        supplement_places(machine, where, *debug_file, name, id);
    const auto consider = [&](const std::string& path) {
      std::shared_ptr<ElfFile> found = machine.open_elf(path);
      if (found && found->build_id() == id) options.supplement = std::move(found);
      return options.supplement != nullptr;
    };
    if (std::ranges::none_of(places, consider)) {
      if constexpr (kHasDwarfReader) {
        if (const auto path = machine.fetch_debug_file(id)) consider(*path);
      }
    }
    if (!options.supplement) {
      const std::string why = fmt::format(
          "the DWARF of {} needs {}, which is missing or from another build", where.name, name);
      machine.warn(why + "; only symbols are used");
      provider.advice = why + "\ninstall the whole debug package; sought it in:" + as_lines(places);
      return;
    }
  }
  provider.origin = debug_file->path();
  if constexpr (kHasDwarfReader) add_dwarf(provider, debug_file, std::move(options));
}

}  // namespace

std::unique_ptr<Object> read_program(Installation& machine, const ProgramPlace& place) {
  const std::string& name = place.name;
  const auto file = std::make_shared<ElfFile>(machine.rooted(place.way));
  require_probeable(*file, machine.architecture());
  auto provider = std::make_unique<Provider>();
  std::shared_ptr<ElfFile> debug_file = file;
  if (!file->has_dwarf()) {
    const std::vector<std::string> places = debug_places(machine, *file, place);
    debug_file = find_debug_file(machine, file, places);
    provider->advice = "build it with -g, or install its debug package\nsought a debug file in:" +
                       as_lines(places);
  }
  provider->origin = file->path();
  provider->build_id = file->build_id();
  provider->binary = std::make_shared<Binary>(file, debug_file);
  provider->symbols = Lazy<SymbolTable>([binary = provider->binary] { return binary->symbols(); });
  if constexpr (kHasDwarfReader) {
    if (debug_file && debug_file->has_dwarf()) {
      add_whole_dwarf(machine, place, debug_file, *provider);
    }
  } else {
    provider->advice =
        "this build of tapvm does not read DWARF; use int_arg() and returnval(), or compile on "
        "another machine with -r, --sysroot and -p4";
  }
  if (machine.options().report) {
    machine.options().report(fmt::format("facts about {}: {} ({})", name,
                                         to_string(provider->source), provider->origin));
  }
  return std::make_unique<Object>(name, file->architecture(), std::move(provider), nullptr);
}

}  // namespace tapvm::target
