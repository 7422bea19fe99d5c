// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "compiler/target/files/elf_file.hpp"

namespace tapvm::target {

struct ElfSymbol {
  const char* name = "";
  std::uint32_t name_offset = 0;  ///< Into ElfSymbols::names(), unless the file is damaged.
  Address value = 0;              ///< An address, in a module too.
  std::uint64_t size = 0;
  unsigned type = STT_NOTYPE;
  const Section* section = nullptr;  ///< Null if it is absolute or common.
  bool is_defined = false;
  bool is_local = false;
  bool is_code = false;   ///< A function, in a section of code.
  bool is_thumb = false;  ///< The lowest bit of its value says so.

  [[nodiscard]] Address address() const { return value - (is_thumb ? 1 : 0); }
  [[nodiscard]] bool is_loaded() const {
    return section != nullptr && (section->flags & SHF_ALLOC) != 0;
  }
};

/// A view of ".symtab" or ".dynsym", which the file must outlive. Empty if it has no such table.
class ElfSymbols {
 public:
  ElfSymbols(ElfFile& file, std::string_view table);

  [[nodiscard]] std::size_t size() const { return size_; }
  /// Throws an Error that names the file if there is no such symbol.
  [[nodiscard]] ElfSymbol at(std::size_t index) const;
  /// Each ends with a NUL.
  [[nodiscard]] std::string_view names() const { return names_; }

 private:
  const ElfFile* file_;
  Elf_Data* data_ = nullptr;
  std::size_t size_ = 0;
  std::string_view names_;
};

}  // namespace tapvm::target
