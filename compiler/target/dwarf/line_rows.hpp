// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string_view>
#include <vector>

#include "compiler/target/dwarf/dwarf_file.hpp"

namespace tapvm::target {

/// A row of the line table.
struct Row {
  Address address = 0;
  unsigned line = 0;
  unsigned column = 0;
  std::string_view file;
};

/// The rows that begin a statement, range by range.
[[nodiscard]] std::vector<Row> rows_of(DwarfFile& file, Dwarf_Die function,
                                       const std::vector<Range>& ranges);

/// Every row of a unit, and with line 0 the end of each stretch of code.
void each_row(DwarfFile& file, Dwarf_Die unit, const LineVisitor& visit);

}  // namespace tapvm::target
