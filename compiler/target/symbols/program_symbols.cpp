// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/symbols/program_symbols.hpp"

#include "compiler/target/files/elf_symbols.hpp"

namespace tapvm::target {

std::vector<ProgramSymbol> read_program_symbols(ElfFile& file, std::string_view table) {
  std::vector<ProgramSymbol> symbols;
  if (file.find_section(table) == nullptr) {
    ElfFile* inner = table == ".symtab" ? file.mini_debug_info() : nullptr;
    const bool has_table = inner != nullptr && inner->find_section(table) != nullptr;
    return has_table ? read_program_symbols(*inner, table) : symbols;
  }
  const ElfSymbols all(file, table);
  for (std::size_t i = 0; i < all.size(); ++i) {
    const ElfSymbol symbol = all.at(i);
    const std::string_view versioned = symbol.name;
    const std::string_view name = versioned.substr(0, versioned.find('@'));
    const unsigned type = symbol.type;
    if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_OBJECT) continue;
    if (!symbol.is_loaded() || name.empty()) continue;
    symbols.push_back({.address = symbol.address(),
                       .size = static_cast<std::uint32_t>(symbol.size),
                       .name = name,
                       .is_function = symbol.is_code,
                       .is_indirect = type == STT_GNU_IFUNC,
                       .is_thumb = symbol.is_thumb,
                       .is_local = symbol.is_local});
  }
  return symbols;
}

}  // namespace tapvm::target
