// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "compiler/diagnostics/diagnostic.hpp"
#include "compiler/target/target.hpp"

namespace tapvm {

struct IncludedFile {
  std::string path;
  std::string text;
};

// The .stpm and then the .stp files of the -I directories, and of their subdirectories that are
// named `linux`, or after the target's architecture or the start of its release.
std::vector<IncludedFile> read_include_path(const std::vector<std::string>& directories,
                                            target::Target& target, Diagnostics& diagnostics);

}  // namespace tapvm
