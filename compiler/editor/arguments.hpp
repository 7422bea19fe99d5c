// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "compiler/editor/caret.hpp"
#include "compiler/target/target.hpp"

namespace tapvm::editor {

// The functions, tracepoints, markers or modules that start with `word`, for a component's string.
// There are none if the target cannot tell.
std::vector<std::string> argument_names(target::Target& target, const Caret& caret,
                                        const std::string& word);

}  // namespace tapvm::editor
