// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/core.h>

#include <cstring>

#include "compiler/target/files/elf_file.hpp"
#include "compiler/target/files/elf_symbols.hpp"
#include "compiler/target/model/error.hpp"
#include "compiler/target/symbols/readers.hpp"
#include "compiler/target/symbols/symbol_list.hpp"

namespace tapvm::target {
namespace {

/// Adds the functions that NOKPROBE_SYMBOL put into an array of addresses.
void add_blacklist(std::string_view array, unsigned word_size, SymbolTable& symbols,
                   std::vector<ForbiddenRange>& ranges) {
  for (; array.size() >= word_size; array.remove_prefix(word_size)) {
    Address address = 0;
    std::memcpy(&address, array.data(), word_size);
    if (const std::optional<Symbol> symbol = symbols.covering(address)) {
      ranges.push_back({{symbol->address, symbol->address + symbol->size}, Restriction::Blacklist});
    }
  }
}

std::vector<ForbiddenRange> kernel_ranges(ElfFile& file, SymbolTable& symbols) {
  const Architecture& architecture = file.architecture();
  std::vector<ForbiddenRange> ranges = marked_ranges(symbols, architecture);
  const std::optional<Symbol> start = symbols.unique("__start_kprobe_blacklist");
  const std::optional<Symbol> stop = symbols.unique("__stop_kprobe_blacklist");
  if (start && stop) {
    add_blacklist(file.bytes_at(start->address).substr(0, stop->address - start->address),
                  architecture.word_size, symbols, ranges);
  }
  return ranges;
}

std::vector<ForbiddenRange> module_ranges(ElfFile& file, SymbolTable& symbols) {
  std::vector<ForbiddenRange> ranges;
  for (const Section& section : file.sections()) {
    const Range range{section.address, section.address + section.size};
    if (section.name.starts_with(".init")) {
      ranges.push_back({range, Restriction::Init});
    } else if (section.name == ".kprobes.text" || section.name == ".noinstr.text" ||
               section.name == ".static_call.text") {
      ranges.push_back({range, Restriction::Blacklist});
    } else if (section.name == "_kprobe_blacklist") {
      add_blacklist(file.contents(section), file.architecture().word_size, symbols, ranges);
    }
  }
  return ranges;
}

SymbolList::Entry entry_of(const ElfFile& file, const ElfSymbol& symbol, const Section* per_cpu) {
  return {.address = symbol.address(),
          .name = symbol.name_offset,
          .size = static_cast<std::uint32_t>(symbol.size),
          .section = static_cast<std::uint16_t>(file.is_relocatable() ? symbol.section->index : 0),
          .is_code = symbol.is_code,
          .is_global = !symbol.is_local,
          .is_per_cpu = symbol.section == per_cpu};
}

}  // namespace

std::shared_ptr<SymbolTable> read_elf_symbols(const std::shared_ptr<ElfFile>& file) {
  const ElfSymbols table(*file, ".symtab");
  const std::string_view names = table.names();
  if (names.empty()) {
    throw Error(fmt::format("{} has no symbol table", file->path()), "use an unstripped copy");
  }
  std::vector<SymbolList::Key> keys;
  keys.reserve(table.size());
  for (std::uint32_t i = 0; i < table.size(); ++i) {
    const ElfSymbol symbol = table.at(i);
    if (symbol.type <= STT_FUNC && symbol.is_loaded() && symbol.name_offset < names.size() &&
        !is_noise(symbol.name)) {
      keys.push_back({symbol.name_offset, i});
    }
  }
  // A kernel has so many symbols that a copy of them would add a tenth to the compiler's memory.
  const auto read_entry = [file, table, per_cpu = file->find_section(".data..percpu")](
                              std::uint32_t i) { return entry_of(*file, table.at(i), per_cpu); };
  const auto read_forbidden = [file](SymbolTable& symbols) {
    return file->is_relocatable() ? module_ranges(*file, symbols) : kernel_ranges(*file, symbols);
  };
  return std::make_shared<SymbolList>(std::move(keys), names, read_entry, read_forbidden);
}

}  // namespace tapvm::target
