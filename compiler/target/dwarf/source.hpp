// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// All that the rest of the folder sees of DWARF. A build without it has no definitions of these.

#include <memory>
#include <optional>
#include <string>

#include "compiler/target/search/installation.hpp"

namespace tapvm::target {

struct Provider;

void add_dwarf(Provider& provider, const std::shared_ptr<ElfFile>& file);

/// Fetches the debug file of a build, if DEBUGINFOD_URLS names a server that has it.
[[nodiscard]] std::optional<std::string> ask_debuginfod(const BuildId& id, Installation& kernel);

}  // namespace tapvm::target
