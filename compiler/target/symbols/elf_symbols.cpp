// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/core.h>

#include <cstring>

#include "compiler/target/files/elf_file.hpp"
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

SymbolList::Entry entry_of(const ElfFile& file, const GElf_Sym& symbol, const Section* per_cpu) {
  const Section& section = file.sections().at(symbol.st_shndx);
  const bool is_code =
      GELF_ST_TYPE(symbol.st_info) == STT_FUNC && (section.flags & SHF_EXECINSTR) != 0;
  const Address thumb_bit = file.architecture().elf_machine == EM_ARM && is_code ? 1 : 0;
  return {.address = symbol.st_value & ~thumb_bit,
          .name = symbol.st_name,
          .size = static_cast<std::uint32_t>(symbol.st_size),
          .section = file.is_relocatable() ? symbol.st_shndx : std::uint16_t{0},
          .is_code = is_code,
          .is_global = GELF_ST_BIND(symbol.st_info) != STB_LOCAL,
          .is_per_cpu = &section == per_cpu};
}

}  // namespace

std::shared_ptr<SymbolTable> read_elf_symbols(const std::shared_ptr<ElfFile>& file) {
  const Section* table = file->find_section(".symtab");
  const std::vector<Section>& sections = file->sections();
  if (table == nullptr || table->link >= sections.size()) {
    throw Error(fmt::format("{} has no symbol table", file->path()), "use an unstripped copy");
  }
  std::string_view names = file->contents(sections[table->link]);
  names = names.substr(0, names.rfind('\0') + 1);

  const std::size_t count = file->symbol_count();
  std::vector<SymbolList::Key> keys;
  keys.reserve(count);
  for (std::uint32_t i = 0; i < count; ++i) {
    const GElf_Sym symbol = file->symbol(i);
    if (GELF_ST_TYPE(symbol.st_info) > STT_FUNC || symbol.st_shndx >= sections.size() ||
        symbol.st_name >= names.size()) {
      continue;
    }
    if ((sections[symbol.st_shndx].flags & SHF_ALLOC) != 0 && !is_noise(&names[symbol.st_name])) {
      keys.push_back({symbol.st_name, i});
    }
  }
  // A kernel has so many symbols that a copy of them would add a tenth to the compiler's memory.
  const auto read_entry = [file, per_cpu = file->find_section(".data..percpu")](std::uint32_t i) {
    return entry_of(*file, file->symbol(i), per_cpu);
  };
  const auto read_forbidden = [file](SymbolTable& symbols) {
    return file->is_relocatable() ? module_ranges(*file, symbols) : kernel_ranges(*file, symbols);
  };
  return std::make_shared<SymbolList>(std::move(keys), names, read_entry, read_forbidden);
}

}  // namespace tapvm::target
