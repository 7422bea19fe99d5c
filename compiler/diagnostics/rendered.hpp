// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Reads back what render() wrote. That text is all that outlives a compilation's sources, and all
// that the cache keeps.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tapvm {

struct RenderedEntry {
  enum Kind : std::uint8_t { kError, kWarning, kHint, kNote };

  Kind kind = kError;
  std::string_view place;  // "FILE:LINE:COLUMN", or empty.
  std::string_view label;  // "error:"
  std::string message;
  std::string_view source;  // The line that is quoted, and the one that marks the place in it.
  std::string_view caret;
};

// Hints and notes belong to the error or warning before them. The entries point into `text`.
std::vector<RenderedEntry> read_rendered(std::string_view text);

}  // namespace tapvm
