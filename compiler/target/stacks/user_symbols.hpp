// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "compiler/target/files/elf_file.hpp"

namespace tapvm::target {

struct UserSymbol {
  Address address = 0;
  std::uint32_t size = 0;
  std::string_view name;
  bool is_function = false;
  bool is_thumb = false;
  bool is_local = false;
};

/// A program's functions and variables, sorted, with the best known name for each address.
/// `debug` is its separate debug file, or null.
std::vector<UserSymbol> read_user_symbols(ElfFile& file, ElfFile* debug);

}  // namespace tapvm::target
