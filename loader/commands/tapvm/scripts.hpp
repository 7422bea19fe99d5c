// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "loader/commands/tapvm/options.hpp"

namespace tapvm::loader {

// The kernel passes all the options of a "#!" line as one argument. This parts them again.
std::vector<std::string> with_interpreter_options_split(std::vector<std::string> arguments);

// Gives the compile options their goal, their scripts and the scripts' arguments.
void gather_scripts(TapvmOptions& options, std::vector<std::string> operands);

}  // namespace tapvm::loader
