// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/stacks/source_lines.hpp"

#if TAPVM_DWARF
#include <elfutils/libdw.h>
#endif

namespace tapvm::target {

void each_source_line([[maybe_unused]] ElfFile& file, [[maybe_unused]] const LineVisitor& visit) {
#if TAPVM_DWARF
  const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(
      dwarf_begin_elf(file.dwarf_handle(), DWARF_C_READ, nullptr), dwarf_end);
  Dwarf_CU* unit = nullptr;
  Dwarf_Lines* lines = nullptr;
  std::size_t count = 0;
  for (Dwarf_Off offset = 0; dwarf && dwarf_next_lines(dwarf.get(), offset, &offset, &unit, nullptr,
                                                       nullptr, &lines, &count) == 0;) {
    for (std::size_t i = 0; i < count; ++i) {
      Dwarf_Line* line = dwarf_onesrcline(lines, i);
      const char* source = dwarf_linesrc(line, nullptr, nullptr);
      Dwarf_Addr address = 0;
      int number = 0;
      bool ends = false;
      dwarf_lineaddr(line, &address);
      dwarf_lineno(line, &number);
      dwarf_lineendsequence(line, &ends);
      const bool is_known = !ends && source != nullptr;
      visit(address, is_known ? static_cast<std::uint32_t>(number) : 0, is_known ? source : "");
    }
  }
#endif
}

}  // namespace tapvm::target
