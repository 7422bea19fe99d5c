// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/files/elf_symbols.hpp"

namespace tapvm::target {

ElfSymbols::ElfSymbols(ElfFile& file, std::string_view table) : file_(&file) {
  const Section* section = file.find_section(table);
  if (section == nullptr || (section->type != SHT_SYMTAB && section->type != SHT_DYNSYM)) return;
  data_ = file.data_of(*section);
  size_ = data_->d_size / gelf_fsize(file.handle(), ELF_T_SYM, 1, EV_CURRENT);
  if (section->link >= file.sections().size()) return;
  names_ = file.contents(file.sections()[section->link]);
  names_ = names_.substr(0, names_.rfind('\0') + 1);
}

ElfSymbol ElfSymbols::at(std::size_t index) const {
  GElf_Sym entry;
  if (index >= size_ || gelf_getsym(data_, static_cast<int>(index), &entry) == nullptr) {
    file_->fail("it refers to a symbol that it does not have");
  }
  ElfSymbol symbol{.name = entry.st_name < names_.size() ? &names_[entry.st_name] : "",
                   .name_offset = entry.st_name,
                   .value = entry.st_value,
                   .size = entry.st_size,
                   .type = static_cast<unsigned>(GELF_ST_TYPE(entry.st_info)),
                   .is_defined = entry.st_shndx != SHN_UNDEF,
                   .is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL};
  if (entry.st_shndx >= file_->sections().size()) return symbol;
  symbol.section = &file_->sections()[entry.st_shndx];
  if (file_->is_relocatable()) symbol.value += symbol.section->address;
  symbol.is_code = (symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC) &&
                   (symbol.section->flags & SHF_EXECINSTR) != 0;
  symbol.is_thumb =
      symbol.is_code && file_->architecture().elf_machine == EM_ARM && (symbol.value & 1) != 0;
  return symbol;
}

}  // namespace tapvm::target
