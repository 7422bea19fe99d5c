// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/compiler.hpp"

namespace tapvm::loader {

// --language-server. Returns the exit status once the editor says `exit` or closes its end.
int serve_editor(const CompileOptions& options);

}  // namespace tapvm::loader
