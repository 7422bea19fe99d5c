// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// What the library's comments say of its functions, aliases and macros.

#include <span>
#include <string>
#include <vector>

#include "compiler/assist/outline.hpp"
#include "compiler/library/include_path.hpp"
#include "compiler/library/packed_file.hpp"

namespace tapvm::assist {

// The tapset with its comments. tapset/embed.py writes the definition.
std::span<const PackedFile> commented_tapset();

struct LibraryFile {
  std::string path;
  std::string text;
  bool is_builtin = false;
  std::vector<Declared> names{};  // Those that a script may use.
};

// The files of -I, and then the built-in ones.
std::vector<LibraryFile> read_manual(std::vector<IncludedFile> included);

// For --describe: the entries whose names match, or failing that those that mention the word.
// Throws CompileError if there are none.
std::string describe(const std::vector<LibraryFile>& manual, const std::string& pattern);

}  // namespace tapvm::assist
