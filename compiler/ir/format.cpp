// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/ir/format.hpp"

#include <string>

#include "compiler/diagnostics/diagnostic.hpp"

namespace tapvm::ir {

std::vector<FormatPiece> split_format(std::string_view format) {
  std::vector<FormatPiece> pieces;
  const char* const end = format.data() + format.size();
  for (const char* at = format.data(); at != end;) {
    const char* const start = at;
    FormatPiece& piece = pieces.emplace_back();
    if (const char* fault = tvm_format_next(&at, end, &piece.parsed)) {
      throw CompileError(std::string("invalid format: ") + fault);
    }
    piece.source = {start, static_cast<std::size_t>(at - start)};
    if (piece.parsed.conversion == 0) continue;
    piece.argument_count = 1;
    if ((piece.parsed.flags & TVM_FORMAT_WIDTH_ARGUMENT) != 0) ++piece.argument_count;
    if ((piece.parsed.flags & TVM_FORMAT_PRECISION_ARGUMENT) != 0) ++piece.argument_count;
  }
  return pieces;
}

}  // namespace tapvm::ir
