// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/program/bound_globals.hpp"

#include <algorithm>
#include <array>

#include "compiler/target/program/binary.hpp"

namespace tapvm::target {
namespace {

struct DataRelocations {
  std::uint16_t elf_machine;
  std::uint64_t bind;
  std::uint64_t copy;
};

constexpr auto kDataRelocations =
    std::to_array<DataRelocations>({{EM_X86_64, R_X86_64_GLOB_DAT, R_X86_64_COPY},
                                    {EM_386, R_386_GLOB_DAT, R_386_COPY},
                                    {EM_ARM, R_ARM_GLOB_DAT, R_ARM_COPY},
                                    {EM_AARCH64, R_AARCH64_GLOB_DAT, R_AARCH64_COPY}});

/// Where the first relocation of a kind applies, of those whose symbol is wanted.
template <typename Predicate>
std::optional<Address> find_relocation(ElfFile& file, std::uint64_t DataRelocations::*kind,
                                       Predicate is_wanted) {
  const auto* kinds = std::ranges::find(kDataRelocations, file.architecture().elf_machine,
                                        &DataRelocations::elf_machine);
  const Section* table = file.find_section(".dynsym");
  if (table == nullptr || kinds == kDataRelocations.end()) return std::nullopt;
  const auto symbols = file.symbols_in(*table);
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
      if (info - (number << type_bits) != kinds->*kind || number >= symbols.size()) continue;
      const auto& [name, symbol] = symbols[static_cast<std::size_t>(number)];
      if (is_wanted(name, symbol)) return integer_at(entries, at, word);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Address> binding_slot(ElfFile& file, Address address) {
  return find_relocation(file, &DataRelocations::bind, [&](std::string_view, const GElf_Sym& each) {
    return each.st_shndx != SHN_UNDEF && each.st_value == address;
  });
}

std::optional<Address> copy_of_global(ElfFile& program, std::string_view name) {
  return find_relocation(program, &DataRelocations::copy,
                         [&](std::string_view each, const GElf_Sym&) { return each == name; });
}

}  // namespace tapvm::target
