// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "compiler/target/files/elf_file.hpp"

namespace tapvm::target {

/// A function or a variable that a program or library defines.
struct ProgramSymbol {
  Address address = 0;
  std::uint32_t size = 0;
  std::string_view name;  ///< Without its version.
  bool is_function = false;
  bool is_indirect = false;  ///< The code at its address only chooses the function.
  bool is_thumb = false;
  bool is_local = false;
};

/// Those of ".symtab" or ".dynsym", in the table's order; none if the file lacks it.
/// MiniDebugInfo stands in for ".symtab", and leaves out what ".dynsym" has.
[[nodiscard]] std::vector<ProgramSymbol> read_program_symbols(ElfFile& file,
                                                              std::string_view table);

}  // namespace tapvm::target
