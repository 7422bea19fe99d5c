// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/program/bound_globals.hpp"

#include <algorithm>
#include <array>

#include "compiler/target/files/elf_symbols.hpp"
#include "compiler/target/program/binary.hpp"

namespace tapvm::target {
namespace {

/// Where the first relocation of a kind applies, of those whose symbol is wanted.
template <typename Predicate>
std::optional<Address> find_relocation(ElfFile& file, std::uint32_t kind, Predicate is_wanted) {
  const Section* table = file.find_section(".dynsym");
  if (table == nullptr) return std::nullopt;
  const ElfSymbols symbols(file, table->name);
  const std::size_t word = file.architecture().word_size;
  const unsigned type_bits = word == 8 ? 32 : 8;
  for (const Section& section : file.sections()) {
    if ((section.type != SHT_REL && section.type != SHT_RELA) || section.link != table->index) {
      continue;
    }
    const std::string_view entries = file.contents(section);
    for (std::size_t at = 0; at < entries.size(); at += (section.type == SHT_RELA ? 3 : 2) * word) {
      const std::uint64_t info = integer_at(entries, at + word, word);
      const std::uint64_t number = info >> type_bits;
      if (info - (number << type_bits) != kind || number >= symbols.size()) continue;
      if (is_wanted(symbols.at(static_cast<std::size_t>(number))))
        return integer_at(entries, at, word);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Address> binding_slot(ElfFile& file, Address address) {
  return find_relocation(file, file.architecture().linking.bind, [&](const ElfSymbol& each) {
    return each.is_defined && each.value == address;
  });
}

std::optional<Address> copy_of_global(ElfFile& program, std::string_view name) {
  return find_relocation(program, program.architecture().linking.copy,
                         [&](const ElfSymbol& each) { return each.name == name; });
}

}  // namespace tapvm::target
