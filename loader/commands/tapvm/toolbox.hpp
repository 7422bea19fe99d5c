// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The scripts of tapset/toolbox/, which --example runs by name.

#include <span>
#include <string>

#include "base/targets.hpp"
#include "compiler/compiler.hpp"
#include "compiler/library/packed_file.hpp"

namespace tapvm::loader {

// With their comments, and sorted. tapset/embed.py writes the definition.
std::span<const PackedFile> toolbox_files();

// Prints each script's name and summary. Returns the exit status.
int list_toolbox();

// Prints a script's summary and usage. Returns the exit status.
int describe_tool(const std::string& name);

// The script NAME or NAME.stp. Throws unless its usage allows these arguments and targets.
ScriptSource toolbox_script(const std::string& name, std::span<const std::string> arguments,
                            const base::TargetChoice& targets);

}  // namespace tapvm::loader
