// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The part of `tapvm` that turns compiled programs into native modules.

#include <string>
#include <vector>

#include "loader/commands/tapvm/options.hpp"

namespace tapvm::loader {

std::vector<Flag> native_flags(TapvmOptions& options);

// Whether native code is to be made before the script runs. Throws if the options do not suit.
bool may_build_at_start(const Program& program, const TapvmOptions& options);

// Its C; "" if a profile shows nothing worth building.
std::string native_source(const Program& program, const TapvmOptions& options, Messages& messages);

// The module made of that C. "" if there is none and the program can do without.
std::string native_module(const Program& program, const std::string& source,
                          const TapvmOptions& options, Messages& messages);

// For -k: what Kbuild needs to make the module again.
void keep_native_source(const std::string& source, const std::string& directory,
                        const TapvmOptions& options);

// Lets --native=hot build while the script runs. The options must outlive the run.
void allow_background_builds(TapvmOptions& options);

// For --make-native: one module for the programs in these files.
void make_native(const std::vector<std::string>& paths, const TapvmOptions& options,
                 Messages& messages);

}  // namespace tapvm::loader
