// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "compiler/compiler.hpp"

namespace tapvm::cache {

/// Everything that a compilation depends on and that is known before it starts.
[[nodiscard]] std::string make_key(const CompileOptions& options);

/// Text that changes when a file that a compilation consulted does.
[[nodiscard]] std::string dependency_state(const std::string& path);

/// Whether the kernel makes up the file, so that its times mean nothing.
[[nodiscard]] bool is_synthetic(const std::string& path);

}  // namespace tapvm::cache
