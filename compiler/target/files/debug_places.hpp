// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Where a program's separate debug file may be.

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/target/files/elf_file.hpp"

namespace tapvm::target {

[[nodiscard]] std::vector<std::string> places_by_id(const std::vector<std::uint8_t>& build_id);
/// Within the root in which the file's path is `name`. Without one, only those for its build id.
[[nodiscard]] std::vector<std::string> debug_places_in(ElfFile& file, const std::string& name);
[[nodiscard]] bool is_same_build(ElfFile& file, ElfFile& debug_file);

}  // namespace tapvm::target
