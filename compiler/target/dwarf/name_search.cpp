// SPDX-License-Identifier: GPL-2.0-or-later
// Finds entries by name without decoding the rest. An entry holds its name as a four-byte offset
// into .debug_str, so the bytes of .debug_info can be searched for that offset, and each hit
// checked by reading the few entries that could begin just before it.
#include <algorithm>
#include <cstring>

#include "compiler/target/dwarf/dwarf_file.hpp"

namespace tapvm::target {
namespace {

constexpr std::size_t kOffsetBytes = 4;
/// Compilers put the name among an entry's first attributes.
constexpr std::size_t kFurthestName = 12;
constexpr std::size_t kChunk = std::size_t{1} << 17;
constexpr auto kNone = std::string_view::npos;

/// Where matching names start. The linker stores a name as the tail of a longer one if it can.
std::vector<std::uint32_t> string_offsets(std::string_view strings, const Pattern& name) {
  const std::string needle = name.is_literal() ? name.text() + '\0' : name.required();
  std::vector<std::uint32_t> offsets;
  for (std::size_t from = 0; from < strings.size();) {
    const void* found =
        memmem(strings.data() + from, strings.size() - from, needle.data(), needle.size());
    if (found == nullptr) break;
    const auto hit = static_cast<std::size_t>(static_cast<const char*>(found) - strings.data());
    const std::size_t end = std::min(strings.find('\0', hit), strings.size());
    for (std::size_t start = strings.rfind('\0', hit) + 1; start < end; ++start) {
      if (name.matches(strings.substr(start, end - start))) {
        offsets.push_back(static_cast<std::uint32_t>(start));
      }
    }
    from = end + 1;
  }
  return offsets;
}

/// Finds where any of a set of names may be referred to.
class Scanner {
 public:
  Scanner(std::string_view strings, const Pattern& name) {
    constexpr std::size_t kMostPasses = 12;
    const std::vector<std::uint32_t> offsets = string_offsets(strings, name);
    // A name no longer than an offset stands in the entry itself.
    if (name.text().size() < kOffsetBytes) needles_.push_back(name.text() + '\0');
    if (offsets.size() > kMostPasses) wanted_.resize(strings.size() / 8 + 2);
    for (const std::uint32_t offset : offsets) {
      if (wanted_.empty()) {
        needles_.emplace_back(reinterpret_cast<const char*>(&offset), kOffsetBytes);
      } else {
        wanted_[offset / 8] |= static_cast<std::uint8_t>(1U << (offset % 8));
      }
    }
  }

  [[nodiscard]] bool is_idle() const { return needles_.empty() && wanted_.empty(); }

  /// The hits that start in the chunk at `begin`, in order.
  [[nodiscard]] std::vector<std::size_t> hits(std::string_view info, std::size_t begin) const {
    std::vector<std::size_t> found;
    const std::string_view window = info.substr(0, begin + kChunk + kOffsetBytes - 1);
    for (const std::string& needle : needles_) find_needle(window, begin, needle, found);
    if (!wanted_.empty()) find_wanted(window, begin, found);
    std::sort(found.begin(), found.end());
    return found;
  }

 private:
  static void find_needle(std::string_view window, std::size_t begin, std::string_view needle,
                          std::vector<std::size_t>& found) {
    // High bytes are the rare ones.
    const auto* rare = std::max_element(needle.begin(), needle.end(), [](char a, char b) {
      return static_cast<std::uint8_t>(a) < static_cast<std::uint8_t>(b);
    });
    const auto lead = static_cast<std::size_t>(rare - needle.begin());
    for (std::size_t at = begin + lead; (at = window.find(*rare, at)) != kNone; ++at) {
      if (window.substr(at - lead).starts_with(needle)) found.push_back(at - lead);
    }
  }

  void find_wanted(std::string_view window, std::size_t begin,
                   std::vector<std::size_t>& found) const {
    const char* bytes = window.data();
    const std::size_t size = window.size();
    const std::uint8_t* bits = wanted_.data();
    const auto unset = static_cast<std::uint32_t>(8 * (wanted_.size() - 1));
    for (std::size_t at = begin; at + kOffsetBytes <= size; ++at) {
      std::uint32_t value = 0;
      std::memcpy(&value, bytes + at, kOffsetBytes);
      value = value < unset ? value : unset;
      if (((bits[value / 8] >> (value % 8)) & 1) != 0) found.push_back(at);
    }
  }

  std::vector<std::string> needles_;
  std::vector<std::uint8_t> wanted_;
};

/// Whether an entry may take its name from another unit, as dwz and link-time optimization arrange.
/// A false alarm only costs time.
bool borrows_names(std::string_view abbreviations) {
  for (const char attribute : {char{DW_AT_abstract_origin}, char{DW_AT_specification}}) {
    const char pair[] = {attribute, DW_FORM_ref_addr};
    const std::string_view needle(pair, sizeof pair);
    for (std::size_t at = 0; (at = abbreviations.find(needle, at)) != kNone; ++at) {
      // The same bytes can begin the abbreviation of a C++ reference, which has no children.
      const std::string_view next = abbreviations.substr(at + needle.size(), 2);
      if (next.size() != 2 || next[0] != DW_CHILDREN_no || next[1] == 0) return true;
    }
  }
  return false;
}

}  // namespace

bool DwarfFile::names_are_searchable() {
  if (names_are_searchable_) return *names_are_searchable_;
  names_are_searchable_ = false;
  for (const char* section :
       {".debug_str_offsets", ".debug_addr", ".gnu_debugaltlink", ".debug_types"}) {
    if (elf_->find_section(section) != nullptr) return false;
  }
  if (borrows_names(elf_->contents(".debug_abbrev"))) return false;
  bool is_searchable = false;
  each_unit([&](Dwarf_Die unit) {
    if (dwarf_srclang(&unit) == DW_LANG_Mips_Assembler || tag_of(unit) != DW_TAG_compile_unit) {
      return true;
    }
    Dwarf_Attribute producer;
    // Rust's generic functions are sought by less than their whole names.
    is_searchable = dwarf_attr(&unit, DW_AT_producer, &producer) != nullptr &&
                    producer.form == DW_FORM_strp && dwarf_srclang(&unit) != DW_LANG_Rust;
    // One compiler built all of a kernel.
    return is_searchable && is_program();
  });
  names_are_searchable_ = is_searchable;
  return is_searchable;
}

void DwarfFile::each_unit_naming(const Pattern& name, const std::function<bool(Dwarf_Die)>& wanted,
                                 const UnitVisitor& visit) {
  if (name.text().empty()) return;
  const bool may_match_short_names = !name.is_literal() && name.required().size() < kOffsetBytes;
  if (may_match_short_names || !names_are_searchable()) return each_unit(visit);

  const Scanner scanner(elf_->contents(".debug_str"), name);
  const std::string_view info = elf_->contents(".debug_info");
  const Dwarf_CU* visited = nullptr;
  const auto unit_named_at = [&](std::size_t hit) -> std::optional<Dwarf_Die> {
    for (std::size_t back = 1; back <= std::min(hit, kFurthestName); ++back) {
      Dwarf_Die die;
      Dwarf_Die unit;
      Dwarf_Attribute attribute;
      if (dwarf_offdie(handle(), hit - back, &die) == nullptr || die.cu == visited) break;
      if (dwarf_attr(&die, DW_AT_name, &attribute) != nullptr &&
          static_cast<const void*>(attribute.valp) == &info[hit] && wanted(die) &&
          dwarf_diecu(&die, &unit, nullptr, nullptr) != nullptr) {
        return unit;
      }
    }
    return std::nullopt;
  };
  for (std::size_t begin = 0; begin < info.size() && !scanner.is_idle(); begin += kChunk) {
    for (const std::size_t hit : scanner.hits(info, begin)) {
      const std::optional<Dwarf_Die> unit = unit_named_at(hit);
      if (!unit) continue;
      visited = unit->cu;
      if (!visit(*unit)) return;
    }
  }
}

void DwarfFile::each_unit_defining(const Pattern& name,
                                   const std::function<bool(Dwarf_Die)>& wanted,
                                   const UnitVisitor& visit) {
  if (name.text().empty() || name.text() == "*" || names_are_searchable()) {
    return each_unit_naming(name, wanted, visit);
  }
  if (!definitions_) {
    Definitions all;
    each_unit([&](Dwarf_Die unit) {
      all.add(unit);
      return true;
    });
    definitions_ = std::move(all);
  }
  for (const Dwarf_Die& unit : definitions_->units_with(name)) {
    if (!visit(unit)) return;
  }
}

}  // namespace tapvm::target
