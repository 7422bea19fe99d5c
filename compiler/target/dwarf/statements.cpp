// SPDX-License-Identifier: GPL-2.0-or-later
// Gives each line of the line table to the instance of a function that it belongs to.
#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "compiler/target/dwarf/dwarf_code.hpp"
#include "compiler/target/dwarf/line_rows.hpp"

namespace tapvm::target {
namespace {

/// Several rows can share an address, so the address alone does not tell whose a row is. Its line
/// tells the function; the address then tells the instance.
class Owners {
 public:
  explicit Owners(const DwarfRoutine& routine) : scopes_(routine.routine.scopes) {
    for (std::uint32_t i = 0; i < scopes_.size(); ++i) {
      by_place_[{scopes_[i].declared.file, scopes_[i].declared.line}].push_back(i);
      ranges_.push_back(ranges_of(routine.dies[i]));
    }
  }

  [[nodiscard]] std::optional<std::uint32_t> of(const Row& row) const {
    auto function = by_place_.upper_bound({row.file, row.line});
    if (function == by_place_.begin() || (--function)->first.first != row.file) return std::nullopt;
    const std::vector<std::uint32_t>& instances = function->second;
    const auto holder = std::find_if(instances.rbegin(), instances.rend(), [&](std::uint32_t i) {
      return contains(ranges_[i], row.address) ||
             (scopes_[i].is_call && scopes_[i].entry == row.address);
    });
    return holder != instances.rend() ? std::optional(*holder) : std::nullopt;
  }

 private:
  const std::vector<Scope>& scopes_;
  std::map<std::pair<std::string_view, unsigned>, std::vector<std::uint32_t>> by_place_;
  std::vector<std::vector<Range>> ranges_;
};

void add_labels(const Routine& routine, Dwarf_Die parent, std::uint32_t scope, unsigned depth,
                std::vector<Statement>& statements) {
  if (depth > kMaxNesting) return;
  each_child(parent, [&](Dwarf_Die die, int tag) {
    if (tag == DW_TAG_lexical_block) add_labels(routine, die, scope, depth + 1, statements);
    Dwarf_Addr address = 0;
    if (tag != DW_TAG_label || dwarf_lowpc(&die, &address) != 0) return;
    if (name_of(die).empty() || !contains(routine.ranges, address)) return;
    const auto line = static_cast<unsigned>(number_of(die, DW_AT_decl_line).value_or(0));
    statements.push_back({scope, line, address, std::string(name_of(die))});
  });
}

/// GCC leaves a label that it deleted at any convenient address. If no line from the label's own
/// onwards starts there, the label stands for the statement that follows it in the source.
std::optional<Address> true_address(const Statement& label, std::string_view file,
                                    const std::vector<Row>& rows,
                                    const std::vector<Statement>& lines) {
  for (const Row& row : rows) {
    if (row.address == label.address && row.file == file && row.line >= label.line) {
      return label.address;
    }
  }
  const Statement* next = nullptr;
  for (const Statement& line : lines) {
    if (line.scope != label.scope || line.line < label.line) continue;
    if (next == nullptr || line.line < next->line) next = &line;
  }
  return next != nullptr ? std::optional(next->address) : std::nullopt;
}

}  // namespace

std::vector<Statement> read_statements(DwarfFile& file, const DwarfRoutine& routine) {
  const std::vector<Row> rows = rows_of(file, routine.dies.front(), routine.routine.ranges);
  const Owners owners(routine);
  std::vector<Statement> lines;
  std::set<std::pair<std::uint32_t, unsigned>> seen;
  for (const Row& row : rows) {
    const std::optional<std::uint32_t> scope = owners.of(row);
    if (scope && seen.emplace(*scope, row.line).second) {
      lines.push_back({*scope, row.line, row.address, {}});
    }
  }
  std::vector<Statement> labels;
  for (std::uint32_t scope = 0; scope < routine.dies.size(); ++scope) {
    add_labels(routine.routine, routine.dies[scope], scope, 0, labels);
  }
  std::vector<Statement> statements = lines;
  for (Statement& label : labels) {
    const std::string& path = routine.routine.scopes[label.scope].declared.file;
    if (const std::optional<Address> address = true_address(label, path, rows, lines)) {
      label.address = *address;
      statements.push_back(std::move(label));
    }
  }
  std::stable_sort(statements.begin(), statements.end(),
                   [](const Statement& a, const Statement& b) { return a.scope < b.scope; });
  return statements;
}

}  // namespace tapvm::target
