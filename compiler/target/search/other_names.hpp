// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// What stands for a program without being its path.

#include <optional>
#include <string>

#include "base/machine_files.hpp"

namespace tapvm::target {

/// The program that runs a `#!` script: a path, or the name that `env` would look for.
[[nodiscard]] std::optional<std::string> interpreter_of(const std::string& script);

/// The path of a file whose build id is `name` in hex: one that a process has mapped, or one in the
/// usual folders. Nothing if there is none, or if the name is no build id.
[[nodiscard]] std::optional<std::string> file_with_build_id(const base::MachineFiles& machine,
                                                            const std::string& name);

}  // namespace tapvm::target
