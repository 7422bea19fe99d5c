// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/stacks/user_symbols.hpp"

#include <algorithm>
#include <tuple>

namespace tapvm::target {
namespace {

/// Of several names for an address, `malloc` is better than `__libc_malloc`.
bool precedes(const ProgramSymbol& left, const ProgramSymbol& right) {
  if (left.address != right.address) return left.address < right.address;
  const auto rank = [](const ProgramSymbol& symbol) {
    return std::tuple(symbol.size == 0, symbol.name.find_first_not_of('_'), symbol.is_local,
                      symbol.name.size(), symbol.name);
  };
  return rank(left) < rank(right);
}

}  // namespace

std::vector<ProgramSymbol> read_user_symbols(ElfFile& file, ElfFile* debug) {
  ElfFile& holder = debug != nullptr && debug->find_section(".symtab") != nullptr ? *debug : file;
  const bool is_full = holder.find_section(".symtab") != nullptr;
  std::vector<ProgramSymbol> symbols = read_program_symbols(holder, ".symtab");
  if (!is_full) {
    const std::vector<ProgramSymbol> exported = read_program_symbols(holder, ".dynsym");
    symbols.insert(symbols.end(), exported.begin(), exported.end());
  }
  std::erase_if(symbols,
                [](const ProgramSymbol& each) { return !each.is_function && each.size == 0; });
  std::sort(symbols.begin(), symbols.end(), precedes);
  const auto same = [](const auto& left, const auto& right) {
    return left.address == right.address;
  };
  symbols.erase(std::unique(symbols.begin(), symbols.end(), same), symbols.end());
  // Assembly code may give no size. Only a full table shows where the next function starts.
  for (std::size_t i = 0; is_full && i < symbols.size(); ++i) {
    if (symbols[i].size != 0) continue;
    Address size = file.bytes_at(symbols[i].address).size();
    if (i + 1 < symbols.size()) size = std::min(size, symbols[i + 1].address - symbols[i].address);
    symbols[i].size = static_cast<std::uint32_t>(size);
  }
  std::erase_if(symbols, [](const ProgramSymbol& symbol) { return symbol.size == 0; });
  return symbols;
}

}  // namespace tapvm::target
