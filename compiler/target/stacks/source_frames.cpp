// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/stacks/source_frames.hpp"

#if TAPVM_DWARF
#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <map>
#include <optional>

#include "compiler/target/names/cxx_names.hpp"
#endif

namespace tapvm::target {

#if TAPVM_DWARF

/// Entries, by the code that they cover.
class DiesByAddress {
 public:
  void add(Dwarf_Die& die, const Dwarf_Die& standing_for) {
    Dwarf_Addr base = 0;
    Dwarf_Addr begin = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &begin, &end)) > 0;) {
      // Linkers leave discarded code at 0 or 1.
      if (begin > 1 && begin < end) by_begin_.try_emplace(begin, end, standing_for);
    }
  }

  [[nodiscard]] std::optional<Dwarf_Die> find(Address address) const {
    auto next = by_begin_.upper_bound(address);
    if (next == by_begin_.begin() || address >= (--next)->second.first) return std::nullopt;
    return next->second.second;
  }

 private:
  std::map<Address, std::pair<Address, Dwarf_Die>> by_begin_;
};

namespace {

constexpr int kDeepestScope = 256;

template <typename Visit>
void until_child(Dwarf_Die& parent, const Visit& is_done) {
  Dwarf_Die child;
  if (dwarf_child(&parent, &child) != 0) return;
  while (!is_done(child) && dwarf_siblingof(&child, &child) == 0) {
  }
}

/// GCC puts a lambda's code in a class within the function that holds it.
void add_functions(Dwarf_Die& scope, DiesByAddress& functions, int depth = 0) {
  until_child(scope, [&](Dwarf_Die& child) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_subprogram) functions.add(child, child);
    const bool can_hold_code = tag == DW_TAG_subprogram || tag == DW_TAG_namespace ||
                               tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
                               tag == DW_TAG_module || tag == DW_TAG_lexical_block;
    if (can_hold_code && depth < kDeepestScope) add_functions(child, functions, depth + 1);
    return false;
  });
}

std::optional<Dwarf_Die> inner_scope(Dwarf_Die& scope, Address address) {
  std::optional<Dwarf_Die> found;
  until_child(scope, [&](Dwarf_Die& child) {
    const int tag = dwarf_tag(&child);
    if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
        dwarf_haspc(&child, address) == 1) {
      found = child;
    }
    return found.has_value();
  });
  return found;
}

std::string function_name_of(Dwarf_Die& call) {
  Dwarf_Attribute attribute;
  const char* linked =
      dwarf_formstring(dwarf_attr_integrate(&call, DW_AT_linkage_name, &attribute));
  if (linked != nullptr && is_mangled(linked)) return readable_name(linked);
  const char* name = dwarf_diename(&call);
  return name != nullptr ? name : "";
}

Dwarf_Word number_in(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  return dwarf_formudata(dwarf_attr(&die, name, &attribute), &number) == 0 ? number : 0;
}

void note_call_place(Dwarf_Die& unit, Dwarf_Die& call, SourceFrame& caller) {
  Dwarf_Files* files = nullptr;
  if (dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return;
  const char* source = dwarf_filesrc(files, number_in(call, DW_AT_call_file), nullptr, nullptr);
  caller.source = source != nullptr ? source : "";
  caller.line = static_cast<unsigned>(number_in(call, DW_AT_call_line));
}

void note_own_place(Dwarf_Die& unit, Address address, SourceFrame& frame) {
  Dwarf_Line* line = dwarf_getsrc_die(&unit, address);
  const char* source = dwarf_linesrc(line, nullptr, nullptr);
  int number = 0;
  if (source == nullptr || dwarf_lineno(line, &number) != 0) return;
  frame.source = source;
  frame.line = static_cast<unsigned>(number);
}

}  // namespace

class SourceFrames::Reader {
 public:
  // Clang writes no .debug_aranges, so each unit is asked for its code.
  explicit Reader(ElfFile& file)
      : dwarf_(dwarf_begin_elf(file.dwarf_handle(), DWARF_C_READ, nullptr), dwarf_end) {
    Dwarf_Die root;
    for (Dwarf_CU* unit = nullptr; dwarf_ && dwarf_get_units(dwarf_.get(), unit, &unit, nullptr,
                                                             nullptr, &root, nullptr) == 0;) {
      if (root.addr != nullptr) units_.add(root, root);
    }
  }

  std::vector<SourceFrame> at(Address address, bool with_lines) {
    std::optional<Dwarf_Die> unit = units_.find(address);
    if (!unit) return {};
    std::vector<SourceFrame> frames(1);
    std::optional<Dwarf_Die> scope = functions_of(*unit).find(address);
    while (scope && frames.size() < kDeepestScope && (scope = inner_scope(*scope, address))) {
      if (dwarf_tag(&*scope) != DW_TAG_inlined_subroutine) continue;
      if (with_lines) note_call_place(*unit, *scope, frames.back());
      frames.push_back({function_name_of(*scope)});
    }
    if (with_lines) note_own_place(*unit, address, frames.back());
    return frames;
  }

 private:
  const DiesByAddress& functions_of(Dwarf_Die& unit) {
    const auto [known, is_new] = functions_.try_emplace(unit.addr);
    if (!is_new) return known->second;
    Dwarf_Die split{};
    dwarf_cu_info(unit.cu, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr);
    add_functions(split.addr != nullptr ? split : unit, known->second);
    return known->second;
  }

  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_;
  DiesByAddress units_;
  std::map<const void*, DiesByAddress> functions_;
};

#else

class SourceFrames::Reader {
 public:
  explicit Reader(ElfFile& /*file*/) {}
  static std::vector<SourceFrame> at(Address /*address*/, bool /*with_lines*/) { return {}; }
};

#endif

SourceFrames::SourceFrames(std::unique_ptr<ElfFile> file)
    : file_(std::move(file)), reader_(std::make_unique<Reader>(*file_)) {}

SourceFrames::~SourceFrames() = default;

std::vector<SourceFrame> SourceFrames::at(Address address, bool with_lines) {
  return reader_->at(address, with_lines);
}

}  // namespace tapvm::target
