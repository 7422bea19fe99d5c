// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "compiler/target/files/elf_file.hpp"
#include "compiler/target/symbols/program_symbols.hpp"

namespace tapvm::target {

/// A program's functions and variables, sorted, with the best known name for each address.
/// `debug` is its separate debug file, or null.
std::vector<ProgramSymbol> read_user_symbols(ElfFile& file, ElfFile* debug);

}  // namespace tapvm::target
