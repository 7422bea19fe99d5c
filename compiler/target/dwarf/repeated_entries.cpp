// SPDX-License-Identifier: GPL-2.0-or-later
// When GCC duplicates the start of inlined code, as in unrolling a loop, it records one entry. But
// each duplicate still has a row in the line table at the place of the function's declaration.
#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "compiler/target/dwarf/dwarf_code.hpp"
#include "compiler/target/dwarf/line_rows.hpp"

namespace tapvm::target {
namespace {

using Position = std::tuple<std::string_view, unsigned, unsigned>;

Position position_of(const Row& row) {
  return {row.file, row.line, row.column};
}

/// What is known of one function that is inlined into a routine.
struct InlinedFunction {
  std::vector<std::uint32_t> scopes;
  std::set<Address> entries;
  std::set<Position> first_statements;  ///< What follows the row at a known entry.
  std::size_t rows_at_entry = 0;
};

/// Unlike ranges_of(), this counts empty ranges: an entry may have no instruction of its own.
bool touches(Dwarf_Die die, Address address, bool must_begin) {
  Dwarf_Addr base = 0;
  Range range;
  for (ptrdiff_t next = 0;
       (next = dwarf_ranges(&die, next, &base, &range.begin, &range.end)) > 0;) {
    if (range.begin == address || (!must_begin && range.begin < address && address <= range.end)) {
      return true;
    }
  }
  return false;
}

/// The innermost instance whose code begins at an address, or else that has code there.
std::optional<std::uint32_t> instance_at(const DwarfRoutine& read, const InlinedFunction& function,
                                         Address address) {
  for (const bool must_begin : {true, false}) {
    const auto found = std::find_if(
        function.scopes.rbegin(), function.scopes.rend(),
        [&](std::uint32_t scope) { return touches(read.dies[scope], address, must_begin); });
    if (found != function.scopes.rend()) return *found;
  }
  return std::nullopt;
}

/// For code that has no row for an entry. Its first statement also recurs where that was merely
/// split.
void mark_likely_repeats(DwarfFile& file, DwarfRoutine& read) {
  std::map<Position, std::set<Address>> places;
  std::map<Address, Position> positions;
  for (const Row& row : rows_of(file, read.dies.front(), read.routine.ranges)) {
    if (row.line == 0) continue;
    places[position_of(row)].insert(row.address);
    positions[row.address] = position_of(row);
  }
  for (std::size_t i = 1; i < read.dies.size(); ++i) {
    Scope& scope = read.routine.scopes[i];
    const auto first = positions.find(scope.entry);
    if (first == positions.end()) continue;
    const std::set<Address>& same = places[first->second];
    for (const Range& range : ranges_of(read.dies[i])) {
      const auto other =
          same.lower_bound(range.contains(scope.entry) ? scope.entry + 1 : range.begin);
      if (other != same.end() && *other < range.end) scope.may_be_repeated = true;
    }
  }
}

/// How many rows from that one on are at its address and its place.
std::size_t rows_like(const std::vector<Row>& rows, std::size_t first) {
  std::size_t end = first;
  while (end < rows.size() && rows[end].address == rows[first].address &&
         position_of(rows[end]) == position_of(rows[first])) {
    ++end;
  }
  return end - first;
}

}  // namespace

void add_repeated_entries(DwarfFile& file, DwarfRoutine& read) {
  std::vector<Scope>& scopes = read.routine.scopes;
  if (scopes.size() == 1) return;
  const std::string_view producer = producer_of(read.dies.front());
  // Clang never writes one.
  if (producer.find("clang") != std::string_view::npos) mark_likely_repeats(file, read);
  if (!producer.starts_with("GNU")) return;
  std::map<Position, InlinedFunction> functions;
  for (std::uint32_t i = 1; i < scopes.size(); ++i) {
    const auto column =
        static_cast<unsigned>(number_of(read.dies[i], DW_AT_decl_column).value_or(0));
    Dwarf_Addr entry = 0;
    if (column == 0) continue;
    InlinedFunction& function =
        functions[{scopes[i].declared.file, scopes[i].declared.line, column}];
    function.scopes.push_back(i);
    if (dwarf_entrypc(&read.dies[i], &entry) == 0) function.entries.insert(entry);
  }
  const std::vector<Row> rows = rows_of(file, read.dies.front(), read.routine.ranges);
  std::vector<std::pair<std::size_t, InlinedFunction*>> candidates;
  for (std::size_t i = 0; i + 1 < rows.size(); ++i) {
    const auto found = functions.find(position_of(rows[i]));
    if (found == functions.end()) continue;
    if (found->second.entries.contains(rows[i].address)) {
      found->second.first_statements.insert(position_of(rows[i + 1]));
      found->second.rows_at_entry = std::max(found->second.rows_at_entry, rows_like(rows, i));
    } else {
      candidates.emplace_back(i, &found->second);
    }
  }
  // GCC writes none where the assembler cannot number the rows at one address, as on RISC-V.
  const auto has_view = [](Dwarf_Die die) { return has(die, DW_AT_GNU_entry_view); };
  const auto has_row = [](const auto& each) { return each.second.rows_at_entry != 0; };
  const auto is_optimized = [](Dwarf_Die die) { return has(die, DW_AT_entry_pc); };
  if (std::ranges::any_of(read.dies, is_optimized) && std::ranges::none_of(read.dies, has_view) &&
      std::ranges::none_of(functions, has_row)) {
    return mark_likely_repeats(file, read);
  }
  std::vector<std::pair<std::uint32_t, Address>> repeats;
  for (const auto& [i, function] : candidates) {
    // In a function that a macro made, every statement has the place of the declaration.
    const bool is_macros = function->first_statements.contains(position_of(rows[i]));
    if (is_macros ? rows_like(rows, i) < function->rows_at_entry
                  : !function->first_statements.contains(position_of(rows[i + 1]))) {
      continue;
    }
    const std::optional<std::uint32_t> scope = instance_at(read, *function, rows[i].address);
    if (scope && is_macros) {
      scopes[*scope].may_be_repeated = true;
    } else if (scope && scopes[*scope].is_call && has(read.dies[*scope], DW_AT_entry_pc) &&
               function->entries.insert(rows[i].address).second) {
      repeats.emplace_back(*scope, rows[i].address);
    }
  }
  for (const auto& [scope, address] : repeats) {
    scopes.emplace_back(Scope(scopes[scope])).entry = address;
    read.dies.push_back(Dwarf_Die(read.dies[scope]));
  }
}

}  // namespace tapvm::target
