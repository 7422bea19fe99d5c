// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/symbols/program_symbols.hpp"

namespace tapvm::target {

std::vector<ProgramSymbol> read_program_symbols(ElfFile& file, std::string_view table) {
  std::vector<ProgramSymbol> symbols;
  const Section* section = file.find_section(table);
  if (section == nullptr) {
    ElfFile* inner = table == ".symtab" ? file.mini_debug_info() : nullptr;
    const bool has_table = inner != nullptr && inner->find_section(table) != nullptr;
    return has_table ? read_program_symbols(*inner, table) : symbols;
  }
  const bool is_arm = file.architecture().elf_machine == EM_ARM;
  for (const auto& [versioned, symbol] : file.symbols_in(*section)) {
    const std::string_view name = versioned.substr(0, versioned.find('@'));
    const unsigned type = GELF_ST_TYPE(symbol.st_info);
    if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_OBJECT) continue;
    if (symbol.st_shndx >= file.sections().size() || name.empty()) continue;
    const std::uint64_t flags = file.sections()[symbol.st_shndx].flags;
    if ((flags & SHF_ALLOC) == 0) continue;
    const bool is_function = type != STT_OBJECT && (flags & SHF_EXECINSTR) != 0;
    const bool is_thumb = is_arm && is_function && (symbol.st_value & 1) != 0;
    symbols.push_back({.address = symbol.st_value - (is_thumb ? 1 : 0),
                       .size = static_cast<std::uint32_t>(symbol.st_size),
                       .name = name,
                       .is_function = is_function,
                       .is_indirect = type == STT_GNU_IFUNC,
                       .is_thumb = is_thumb,
                       .is_local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL});
  }
  return symbols;
}

}  // namespace tapvm::target
