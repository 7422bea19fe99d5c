// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/dwarf/line_rows.hpp"

namespace tapvm::target {
namespace {

Address address_of(Dwarf_Lines* lines, std::size_t index) {
  Dwarf_Addr address = 0;
  dwarf_lineaddr(dwarf_onesrcline(lines, index), &address);
  return address;
}

}  // namespace

std::vector<Row> rows_of(DwarfFile& file, Dwarf_Die function, const std::vector<Range>& ranges) {
  std::vector<Row> rows;
  Dwarf_Die unit;
  Dwarf_Lines* lines = nullptr;
  std::size_t count = 0;
  if (dwarf_getsrclines(dwarf_diecu(&function, &unit, nullptr, nullptr), &lines, &count) != 0) {
    return rows;
  }
  const std::vector<std::string>& paths = file.files(unit);
  for (const Range& range : ranges) {
    std::size_t first = 0;
    for (std::size_t last = count; first < last;) {
      const std::size_t middle = first + (last - first) / 2;
      if (address_of(lines, middle) < range.begin) {
        first = middle + 1;
      } else {
        last = middle;
      }
    }
    for (std::size_t i = first; i < count && address_of(lines, i) < range.end; ++i) {
      Dwarf_Line* line = dwarf_onesrcline(lines, i);
      bool is_statement = false;
      bool is_end = false;
      int number = 0;
      int column = 0;
      Dwarf_Files* table = nullptr;
      std::size_t path = 0;
      dwarf_linebeginstatement(line, &is_statement);
      dwarf_lineendsequence(line, &is_end);
      dwarf_lineno(line, &number);
      dwarf_linecol(line, &column);
      if (is_statement && !is_end && dwarf_line_file(line, &table, &path) == 0 &&
          path < paths.size()) {
        rows.push_back({address_of(lines, i), static_cast<unsigned>(number),
                        static_cast<unsigned>(column), paths[path]});
      }
    }
  }
  return rows;
}

void each_row(DwarfFile& file, Dwarf_Die unit, const LineVisitor& visit) {
  Dwarf_Lines* lines = nullptr;
  std::size_t count = 0;
  if (dwarf_getsrclines(&unit, &lines, &count) != 0) return;
  const std::vector<std::string>& paths = file.files(unit);
  for (std::size_t i = 0; i < count; ++i) {
    Dwarf_Line* line = dwarf_onesrcline(lines, i);
    bool is_end = false;
    int number = 0;
    Dwarf_Files* table = nullptr;
    std::size_t path = 0;
    dwarf_lineendsequence(line, &is_end);
    dwarf_lineno(line, &number);
    const bool is_known =
        !is_end && dwarf_line_file(line, &table, &path) == 0 && path < paths.size();
    visit(address_of(lines, i), is_known ? static_cast<std::uint32_t>(number) : 0,
          is_known ? paths[path].c_str() : "");
  }
}

}  // namespace tapvm::target
