// SPDX-License-Identifier: GPL-2.0-or-later
// The calls that a function makes, as an optimizing compiler records them.
#include "compiler/target/dwarf/dwarf_code.hpp"

namespace tapvm::target {
namespace {

Address address_in(Dwarf_Die die, unsigned attribute) {
  Dwarf_Attribute found;
  Dwarf_Addr address = 0;
  dwarf_formaddr(dwarf_attr(&die, attribute, &found), &address);
  return address;
}

/// Before DWARF 5, the same things have GNU's names.
void add_call_site(Dwarf_Die site, bool is_standard, std::vector<Call>& calls) {
  const std::optional<Dwarf_Die> callee =
      reference_of(site, is_standard ? DW_AT_call_origin : DW_AT_abstract_origin);
  if (!callee || tag_of(*callee) != DW_TAG_subprogram) return;
  Call call{.name = std::string(source_name_of(*callee)),
            .symbol = std::string(linkage_name_of(*callee)),
            .is_external = is_external(*callee)};
  if (call.symbol.empty()) call.symbol = name_of(*callee);
  if (const std::vector<Range> code = ranges_of(*callee); !code.empty()) {
    call.entry = is_discarded(code.front()) ? 0 : code.front().begin;
  }
  if (!has(site, DW_AT_call_tail_call) && !has(site, DW_AT_GNU_tail_call)) {
    call.return_address = address_in(site, is_standard ? DW_AT_call_return_pc : DW_AT_low_pc);
  }
  calls.push_back(std::move(call));
}

void add_calls_within(const DwarfRoutine& read, Dwarf_Die parent, unsigned depth,
                      std::vector<Call>& calls) {
  if (depth > kMaxNesting) return;
  each_child(parent, [&](Dwarf_Die die, int tag) {
    if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) {
      add_call_site(die, tag == DW_TAG_call_site, calls);
    }
    bool is_own_code = tag == DW_TAG_lexical_block;
    for (std::uint32_t i = 1; tag == DW_TAG_inlined_subroutine && i < read.dies.size(); ++i) {
      if (read.dies[i].addr != die.addr) continue;
      is_own_code = !read.routine.scopes[i].is_call;
      if (!is_own_code) calls.push_back({.scope = i});
    }
    if (is_own_code) add_calls_within(read, die, depth + 1, calls);
  });
}

}  // namespace

std::vector<Call> read_calls(const DwarfRoutine& routine, std::uint32_t scope) {
  std::vector<Call> calls;
  add_calls_within(routine, routine.dies.at(scope), 0, calls);
  return calls;
}

}  // namespace tapvm::target
