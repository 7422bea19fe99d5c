// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "compiler/target/target.hpp"
#include "loader/base/messages.hpp"

namespace tapvm::loader {

// --make-index. Shows a progress bar if standard error is a terminal.
void make_index(target::TargetOptions options, const std::string& path, Messages& messages);

}  // namespace tapvm::loader
