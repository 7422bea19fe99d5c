// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "loader/base/messages.hpp"
#include "loader/output/files/options.hpp"

namespace tapvm::loader {

struct MergeOptions {
  std::vector<std::string> inputs;
  OutputOptions output;
  bool labels = false;  // Put "[CPU,SEQUENCE,LENGTH]" before each block.
};

// Writes all that is readable in the bulk files of one run, in the order printed.
// False if any file is damaged or refused.
bool merge_bulk_files(const MergeOptions& options, Messages& messages);

}  // namespace tapvm::loader
