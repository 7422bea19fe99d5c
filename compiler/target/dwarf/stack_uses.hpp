// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

#include "compiler/target/files/elf_file.hpp"
#include "compiler/target/model/debug_info.hpp"

namespace tapvm::target {

/// An instruction that uses an address at a fixed distance from a register.
struct StackUse {
  Range instruction;
  Address run_start = 0;  ///< No branch or call lies between there and the instruction.
  unsigned base = 0;      ///< The register's DWARF number.
  std::int64_t offset = 0;
  std::uint64_t stored = 0;  ///< Bytes; 0 for any use but a plain store.
};

/// In order. ARM code must not be Thumb.
[[nodiscard]] std::vector<StackUse> stack_uses(ElfFile& file, const Range& code);

}  // namespace tapvm::target
