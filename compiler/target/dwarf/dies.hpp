// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// libdw's entries, made convenient. Attributes are sought through origins and specifications.

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/target/model/debug_info.hpp"

namespace tapvm::target {

/// Far beyond any real nesting of blocks and inlined calls.
inline constexpr unsigned kMaxNesting = 256;

/// Empty if the entry has none.
[[nodiscard]] std::string_view name_of(Dwarf_Die die);
/// As its source has it: in Rust, every instance of a generic function has the one name.
[[nodiscard]] std::string_view source_name_of(Dwarf_Die die);
/// The mangled name; empty if the entry has none.
[[nodiscard]] std::string_view linkage_name_of(Dwarf_Die die);
/// Empty if the entry has no such text.
[[nodiscard]] std::string_view text_of(Dwarf_Die die, unsigned attribute);
[[nodiscard]] Dwarf_Die unit_of(Dwarf_Die die);
/// The unit of the file that it was compiled from, which link-time optimization moves code out of.
[[nodiscard]] Dwarf_Die source_unit_of(Dwarf_Die die);
/// A DW_LANG_ number.
[[nodiscard]] int language_of(Dwarf_Die die);
/// The compiler and options of the entry's unit; empty if it does not say.
[[nodiscard]] std::string_view producer_of(Dwarf_Die die);
[[nodiscard]] std::optional<std::uint64_t> number_of(Dwarf_Die die, unsigned attribute);
/// Throws if there is a reference that leads nowhere.
[[nodiscard]] std::optional<Dwarf_Die> reference_of(Dwarf_Die die, unsigned attribute);
[[nodiscard]] bool is_external(Dwarf_Die die);
/// Unlike the others, this asks the entry itself.
[[nodiscard]] bool has(Dwarf_Die die, unsigned attribute);
[[nodiscard]] bool has_code(Dwarf_Die die);
[[nodiscard]] int tag_of(Dwarf_Die die);
/// The end of the chain of abstract origins; the entry itself if it has none.
[[nodiscard]] Dwarf_Die origin_of(Dwarf_Die die);
/// Without empty ones.
[[nodiscard]] std::vector<Range> ranges_of(Dwarf_Die die);
/// The linker puts the code that it left out at 0 or 1.
[[nodiscard]] inline bool is_discarded(const Range& range) {
  return range.begin <= 1;
}
/// A constant whose form may not tell its sign: GCC and Clang use DW_FORM_sdata for negative ones.
[[nodiscard]] std::optional<std::int64_t> constant_of(Dwarf_Attribute& attribute);

/// From DW_AT_location, DW_AT_frame_base or, with neither, DW_AT_const_value.
[[nodiscard]] LocationList locations_of(Dwarf_Die die, unsigned attribute);
/// `attribute` holds the operations, or is null if they come from frame information.
[[nodiscard]] Program translate(Dwarf_Attribute* attribute, const Dwarf_Op* operations,
                                std::size_t count, unsigned word_size);

template <typename Visitor>
void each_child(Dwarf_Die parent, Visitor visit) {
  Dwarf_Die child;
  if (dwarf_child(&parent, &child) != 0) return;
  do {
    visit(child, dwarf_tag(&child));
  } while (dwarf_siblingof(&child, &child) == 0);
}

/// Whether types, functions or variables may be declared inside entries with this tag.
[[nodiscard]] constexpr bool is_scope_tag(int tag) {
  return tag == DW_TAG_namespace || tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
         tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type || tag == DW_TAG_subprogram ||
         tag == DW_TAG_lexical_block;
}

/// As each_child(), but every scope is visited and then opened.
template <typename Visitor>
void each_descendant(Dwarf_Die parent, const Visitor& visit, unsigned depth = 0) {
  each_child(parent, [&](Dwarf_Die die, int tag) {
    visit(die, tag);
    if (is_scope_tag(tag) && depth < kMaxNesting) each_descendant(die, visit, depth + 1);
  });
}

/// As each_child(), but namespaces are opened.
template <typename Visitor>
void each_declared(Dwarf_Die parent, const Visitor& visit, unsigned depth = 0) {
  each_child(parent, [&](Dwarf_Die die, int tag) {
    if (tag != DW_TAG_namespace) return visit(die, tag);
    if (depth < kMaxNesting) each_declared(die, visit, depth + 1);
  });
}

}  // namespace tapvm::target
