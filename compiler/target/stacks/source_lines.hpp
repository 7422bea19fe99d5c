// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/target/files/elf_file.hpp"
#include "compiler/target/model/debug_info.hpp"

namespace tapvm::target {

/// Visits a file's DWARF line tables. A build without libdw finds none.
void each_source_line(ElfFile& file, const LineVisitor& visit);

}  // namespace tapvm::target
