// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>

#include "compiler/target/files/elf_file.hpp"
#include "compiler/target/model/debug_info.hpp"

namespace tapvm::target {

/// Whether a table says how to tell its file from another build. That can take all of its code.
enum class Marked : bool { kNo, kYes };

/// A table as bytecode/format/user_table.h describes it. `path` is where the file will be when the
/// script runs, and `debug` its separate debug file, or null. `needs` is TVM_USER_NEEDS_*.
std::string make_user_table(std::string_view path, ElfFile& file, ElfFile* debug, unsigned needs,
                            Marked marked = Marked::kYes);

/// A TVM_TABLE_KERNEL_LINES. `anchor` is the address of TVM_KERNEL_ANCHOR.
std::string make_kernel_lines(DebugInfo& kernel, Address anchor, unsigned word_size);

}  // namespace tapvm::target
