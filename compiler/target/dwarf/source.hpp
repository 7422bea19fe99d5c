// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// All that the rest of compiler/target/ sees of DWARF. A build without it has no definitions of
// these.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tapvm::target {

class ElfFile;
struct Provider;

using Warn = std::function<void(const std::string&)>;

struct DwarfOptions {
  bool is_program = false;  ///< A program or library, not the kernel or a module.
  /// The file into which dwz moved what the files of a package share.
  std::shared_ptr<ElfFile> supplement{};
  Warn warn{};
};

void add_dwarf(Provider& provider, const std::shared_ptr<ElfFile>& file, DwarfOptions options = {});

/// Fetches the debug file of a build, if DEBUGINFOD_URLS names a server that has it.
[[nodiscard]] std::optional<std::string> ask_debuginfod(const std::vector<std::uint8_t>& id,
                                                        const Warn& warn);

}  // namespace tapvm::target
