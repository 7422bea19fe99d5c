// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>

#include "compiler/target/files/elf_file.hpp"

namespace tapvm::target {

/// A table as bytecode/format/user_table.h describes it. `path` is where the file will be when the
/// script runs, and `debug` its separate debug file, or null. `needs` is TVM_USER_NEEDS_*.
std::string make_user_table(std::string_view path, ElfFile& file, ElfFile* debug, unsigned needs);

}  // namespace tapvm::target
