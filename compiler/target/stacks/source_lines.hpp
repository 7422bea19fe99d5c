// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <functional>

#include "compiler/target/files/elf_file.hpp"

namespace tapvm::target {

/// Gets an address, the line that starts there (0 for none) and its source file.
using LineVisitor = std::function<void(Address, std::uint32_t, const char*)>;

/// Visits a file's DWARF line tables. A build without libdw finds none.
void each_source_line(ElfFile& file, const LineVisitor& visit);

}  // namespace tapvm::target
