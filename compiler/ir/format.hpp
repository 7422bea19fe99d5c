// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "bytecode/runtime/format.h"

namespace tapvm::ir {

// Literal text and at most one conversion.
struct FormatPiece {
  std::string_view source;  // As it stands in the format.
  tvm_piece parsed{};
  std::size_t argument_count = 0;

  std::string_view text() const { return {parsed.text, parsed.text_size}; }
  bool reads_memory() const { return parsed.conversion == 'm' || parsed.conversion == 'M'; }
};

// `format` has passed sema, and must outlive the pieces.
std::vector<FormatPiece> split_format(std::string_view format);

}  // namespace tapvm::ir
