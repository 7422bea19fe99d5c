// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The dynamic linker may bind a library's global to a copy in the program.

#include <optional>
#include <string_view>

#include "compiler/target/files/elf_file.hpp"

namespace tapvm::target {

/// The slot in which the file's own code finds the global that it defines at an address.
[[nodiscard]] std::optional<Address> binding_slot(ElfFile& file, Address address);
/// Where a program has its copy of a library's global.
[[nodiscard]] std::optional<Address> copy_of_global(ElfFile& program, std::string_view name);

}  // namespace tapvm::target
