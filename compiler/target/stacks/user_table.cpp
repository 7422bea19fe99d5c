// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/stacks/user_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "compiler/target/model/error.hpp"
#include "compiler/target/stacks/source_lines.hpp"
#include "compiler/target/stacks/unwind_rules.hpp"

namespace tapvm::target {
namespace {

using Entry = std::array<std::uint32_t, 3>;

struct TableStrings {
  std::string all;
  std::unordered_map<std::string, std::uint32_t> offsets;

  std::uint32_t add(std::string_view text) {
    const auto offset = static_cast<std::uint32_t>(all.size());
    all.append(text.substr(0, TVM_USER_STRING_SIZE - 1)).push_back('\0');
    return offset;
  }

  std::uint32_t add_once(const char* text) {
    const auto [known, is_new] = offsets.try_emplace(text);
    if (is_new) known->second = add(text);
    return known->second;
  }
};

/// Sorts entries by place. Of those at one place, the last that says something holds.
std::string sorted_part(std::vector<Entry> entries, unsigned words, bool drops_repeats) {
  const auto precedes = [](const Entry& left, const Entry& right) {
    return left[0] != right[0] ? left[0] < right[0] : left[1] == 0 && right[1] != 0;
  };
  if (!std::ranges::is_sorted(entries, precedes)) std::ranges::stable_sort(entries, precedes);
  std::string part;
  Entry last{};
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const Entry& entry = entries[i];
    if (i + 1 < entries.size() && entries[i + 1][0] == entry[0]) continue;
    if (drops_repeats && entry[1] == last[1] && entry[2] == last[2]) continue;
    for (unsigned word = 0; word < words; ++word) append_word(part, entry[word]);
    last = entry;
  }
  return part;
}

std::string whole_table(unsigned word_size, std::uint32_t end, std::uint32_t mark_place,
                        std::initializer_list<std::string_view> parts) {
  std::string table;
  for (const std::uint32_t word :
       {std::uint32_t{TVM_USER_TABLE_VERSION}, word_size, end, mark_place}) {
    append_word(table, word);
  }
  std::size_t offset = std::size_t{4} * TVM_USER_FIELDS;
  for (const std::string_view part : parts) {
    append_word(table, static_cast<std::uint32_t>(offset));
    append_word(table, static_cast<std::uint32_t>(part.size()));
    offset += part.size();
  }
  for (const std::string_view part : parts) table += part;
  return table;
}

class UserTableWriter {
 public:
  UserTableWriter(std::string_view path, ElfFile& file, ElfFile* debug)
      : file_(file), debug_(debug != &file ? debug : nullptr), segments_(file.segments()) {
    strings_.add(path);
    if (segments_.empty()) {
      throw Error(fmt::format("cannot use {}: it is not a program or a library", file.path()));
    }
  }

  std::string write(unsigned needs, Marked marked) {
    const bool is_arm = file_.architecture().elf_machine == EM_ARM;
    const bool has_symbols = (needs & TVM_USER_NEEDS_SYMBOLS) != 0;
    const bool has_rules = (needs & TVM_USER_NEEDS_RULES) != 0;
    if (has_symbols || (has_rules && is_arm)) symbols_ = read_user_symbols(file_, debug_);
    UnwindRules rules(own_stack_pointer(file_.architecture()));
    if (has_rules) read_rules(is_arm, rules);
    const auto [mark_address, mark] = marked == Marked::kYes ? find_mark() : Mark();
    const std::string symbols = has_symbols ? symbol_part() : "";
    const std::string lines = (needs & TVM_USER_NEEDS_LINES) != 0 ? line_part() : "";
    const std::string rows = row_part(rules);

    const auto end = static_cast<std::uint32_t>(
        std::min<std::uint64_t>(segments_.back().p_offset + segments_.back().p_memsz, UINT32_MAX));
    return whole_table(file_.architecture().word_size, end, place_of(mark_address).value_or(0),
                       {mark, strings_.all, symbols, lines, rows, rules.words()});
  }

 private:
  using Mark = std::pair<Address, std::string_view>;

  [[nodiscard]] std::optional<std::uint32_t> place_of(Address address) const {
    for (const GElf_Phdr& segment : segments_) {
      const Address offset = address - segment.p_vaddr;
      const std::uint64_t size = &segment == &segments_.back() ? segment.p_memsz : segment.p_filesz;
      if (offset < size && segment.p_offset + offset < UINT32_MAX) return segment.p_offset + offset;
    }
    return std::nullopt;
  }

  /// The bytes that tell this file from another build, and their address.
  [[nodiscard]] Mark find_mark() const {
    for (const Section& section : file_.sections()) {
      if (section.type != SHT_NOTE || (section.flags & SHF_ALLOC) == 0) continue;
      const std::string_view notes = file_.contents(section);
      const std::vector<std::uint8_t> id = find_build_id(notes);
      if (id.empty() || file_.find_section(".text") == nullptr) continue;
      const std::size_t at = notes.find(std::string(id.begin(), id.end()));
      return {section.address + at, notes.substr(at, id.size())};
    }
    if (const Section* code = file_.find_section(".text")) {
      return {code->address, file_.contents(*code)};
    }
    throw Error(fmt::format("cannot use {}: it has no code", file_.path()),
                "give the program itself, rather than its debug file");
  }

  void read_rules(bool is_arm, UnwindRules& rules) {
    add_signal_returns(file_, rules);
    read_call_frames(file_, ".eh_frame", file_, rules);
    read_call_frames(file_, ".debug_frame", file_, rules);
    if (debug_ != nullptr) read_call_frames(*debug_, ".debug_frame", file_, rules);
    if (is_arm) read_arm_tables(file_, symbols_, rules);
    add_undescribed_code(file_, symbols_, rules);
    if (is_arm) follow_bare_arm_functions(file_, symbols_, rules);
  }

  std::string symbol_part() {
    std::vector<Entry> entries;
    for (const ProgramSymbol& symbol : symbols_) {
      if (const auto place = place_of(symbol.address)) {
        entries.push_back({*place, symbol.size, strings_.add(symbol.name)});
      }
    }
    return sorted_part(std::move(entries), TVM_USER_SYMBOL_WORDS, false);
  }

  std::string line_part() {
    std::vector<Entry> entries;
    const auto add = [&](Address address, std::uint32_t line, const char* source) {
      // The end of the code can be that of its segment.
      const unsigned back = line == 0 ? 1 : 0;
      const auto place = place_of(address - back);
      if (!place || file_.bytes_at(address - back).empty()) return;
      entries.push_back({*place + back, line, strings_.add_once(source)});
    };
    each_source_line(debug_ != nullptr && debug_->has_dwarf() ? *debug_ : file_, add);
    return sorted_part(std::move(entries), TVM_USER_LINE_WORDS, true);
  }

  [[nodiscard]] std::string row_part(const UnwindRules& rules) const {
    std::vector<Entry> entries;
    entries.reserve(2 * rules.spans().size());
    for (const UnwindRules::Span& span : rules.spans()) {
      const auto place = place_of(span.begin);
      if (!place) continue;
      if (!entries.empty() && entries.back()[0] == *place) entries.pop_back();
      entries.push_back({*place, span.rule});
      entries.push_back({static_cast<std::uint32_t>(*place + (span.end - span.begin))});
    }
    return sorted_part(std::move(entries), TVM_USER_ROW_WORDS, true);
  }

  ElfFile& file_;
  ElfFile* debug_;
  std::vector<GElf_Phdr> segments_;
  std::vector<ProgramSymbol> symbols_;
  TableStrings strings_;
};

}  // namespace

std::string make_user_table(std::string_view path, ElfFile& file, ElfFile* debug, unsigned needs,
                            Marked marked) {
  return UserTableWriter(path, file, debug).write(needs, marked);
}

std::string make_kernel_lines(DebugInfo& kernel, Address anchor, unsigned word_size) {
  constexpr std::uint32_t kAnchorPlace = 1U << 30;
  TableStrings strings;
  strings.add("kernel");
  std::vector<Entry> entries;
  kernel.each_line([&](Address address, std::uint32_t line, const char* source) {
    // Code that the linker left out is at 0, which can be near a kernel at the top of memory.
    const bool is_near =
        address < anchor ? anchor - address < kAnchorPlace : address - anchor < kAnchorPlace;
    if (!is_near) return;
    entries.push_back({static_cast<std::uint32_t>(address - anchor + kAnchorPlace), line,
                       strings.add_once(source)});
  });
  const std::string lines = sorted_part(std::move(entries), TVM_USER_LINE_WORDS, true);
  return whole_table(word_size, 0, kAnchorPlace, {{}, strings.all, {}, lines, {}, {}});
}

}  // namespace tapvm::target
