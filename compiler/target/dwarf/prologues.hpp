// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/target/files/elf_file.hpp"
#include "compiler/target/model/debug_info.hpp"

namespace tapvm::target {

/// Unoptimized code copies each argument into its frame, and DWARF describes only the copy. This
/// follows those instructions to set Local::on_arrival, which so needs no calling convention: Rust
/// has no fixed one. It knows x86-64.
void follow_prologue(ElfFile& file, const Range& code, const Program& frame_base,
                     const std::vector<Local*>& parameters);

}  // namespace tapvm::target
