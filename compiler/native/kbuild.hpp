// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The folder in which Kbuild makes a native module.

#include <string>

#include "compiler/native/toolchain.hpp"

namespace tapvm::native {

// Fills an existing directory with the source and all that it needs. Throws target::Error.
void lay_out(const std::string& directory, const std::string& source, const std::string& kernel_id);

// Runs make there.
std::vector<std::string> make_command(const Toolchain& toolchain, const std::string& directory);

std::string module_path(const std::string& directory);

}  // namespace tapvm::native
