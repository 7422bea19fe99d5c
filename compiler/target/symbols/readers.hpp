// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <string>

#include "compiler/target/architectures/architecture.hpp"
#include "compiler/target/model/symbol_table.hpp"

namespace tapvm::target {

class ElfFile;

[[nodiscard]] std::shared_ptr<SymbolTable> read_elf_symbols(const std::shared_ptr<ElfFile>& file);

/// /proc/kallsyms or a System.map, which are written alike.
struct SymbolListing {
  std::string path;
  std::string module;     ///< Whose symbols to take; empty for the kernel's.
  std::string blacklist;  ///< The path of the running kernel's kprobe blacklist; may be unreadable.
};

[[nodiscard]] std::shared_ptr<SymbolTable> read_listed_symbols(const SymbolListing& listing,
                                                               const Architecture& architecture);

}  // namespace tapvm::target
