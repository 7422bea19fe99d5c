// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/stacks/user_symbols.hpp"

#include <algorithm>
#include <tuple>

namespace tapvm::target {
namespace {

void add_user_symbols(ElfFile& file, const Section& table, std::vector<UserSymbol>& symbols) {
  const std::vector<Section>& sections = file.sections();
  const bool is_arm = file.architecture().elf_machine == EM_ARM;
  for (const auto& [name, symbol] : file.symbols_in(table)) {
    const unsigned type = GELF_ST_TYPE(symbol.st_info);
    const bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
    if ((!is_function && (type != STT_OBJECT || symbol.st_size == 0)) ||
        symbol.st_shndx >= sections.size() || name.empty() ||
        (sections[symbol.st_shndx].flags & SHF_ALLOC) == 0) {
      continue;
    }
    const bool is_thumb = is_arm && is_function && (symbol.st_value & 1) != 0;
    symbols.push_back({.address = symbol.st_value - (is_thumb ? 1 : 0),
                       .size = static_cast<std::uint32_t>(symbol.st_size),
                       .name = name.substr(0, name.find('@')),
                       .is_function = is_function,
                       .is_thumb = is_thumb,
                       .is_local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL});
  }
}

/// Of several names for an address, `malloc` is better than `__libc_malloc`.
bool precedes(const UserSymbol& left, const UserSymbol& right) {
  if (left.address != right.address) return left.address < right.address;
  const auto rank = [](const UserSymbol& symbol) {
    return std::tuple(symbol.size == 0, symbol.name.find_first_not_of('_'), symbol.is_local,
                      symbol.name.size(), symbol.name);
  };
  return rank(left) < rank(right);
}

}  // namespace

std::vector<UserSymbol> read_user_symbols(ElfFile& file, ElfFile* debug) {
  ElfFile& holder = debug != nullptr && debug->find_section(".symtab") != nullptr ? *debug : file;
  const Section* full = holder.find_section(".symtab");
  const Section* table = full != nullptr ? full : file.find_section(".dynsym");
  std::vector<UserSymbol> symbols;
  if (table != nullptr) add_user_symbols(holder, *table, symbols);
  std::sort(symbols.begin(), symbols.end(), precedes);
  const auto same = [](const auto& left, const auto& right) {
    return left.address == right.address;
  };
  symbols.erase(std::unique(symbols.begin(), symbols.end(), same), symbols.end());
  // Assembly code may give no size. Only a full table shows where the next function starts.
  for (std::size_t i = 0; full != nullptr && i < symbols.size(); ++i) {
    if (symbols[i].size != 0) continue;
    Address size = file.bytes_at(symbols[i].address).size();
    if (i + 1 < symbols.size()) size = std::min(size, symbols[i + 1].address - symbols[i].address);
    symbols[i].size = static_cast<std::uint32_t>(size);
  }
  std::erase_if(symbols, [](const UserSymbol& symbol) { return symbol.size == 0; });
  return symbols;
}

}  // namespace tapvm::target
