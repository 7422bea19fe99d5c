// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The tapset as it is built into the compiler. tapset/embed.py writes the definitions.

#include <cstdint>
#include <span>
#include <string_view>

#include "compiler/library/packed_file.hpp"

namespace tapvm {

enum class NameKind : std::uint8_t { kAlias, kFunction, kGlobal, kMacro };

struct BuiltinName {
  NameKind kind;
  std::uint16_t file;  // Into builtin_files().
  std::string_view name;
};

std::span<const PackedFile> builtin_files();
// Sorted by kind, then by name.
std::span<const BuiltinName> builtin_names();

}  // namespace tapvm
