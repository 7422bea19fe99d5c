// SPDX-License-Identifier: GPL-2.0-or-later
#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/kallsyms.hpp"
#include "compiler/target/files/file.hpp"
#include "compiler/target/model/error.hpp"
#include "compiler/target/symbols/readers.hpp"
#include "compiler/target/symbols/symbol_list.hpp"

namespace tapvm::target {
namespace {

/// Consumes the hexadecimal digits at the start of `text`.
Address take_hex(std::string_view& text) {
  Address value = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), value, 16).ptr;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return value;
}

/// The linker's labels are listed as text, but are not functions.
bool is_marker(std::string_view name) {
  if (!name.starts_with('_')) return false;
  return name.ends_with("_text_start") || name.ends_with("_text_end") || name == "_text" ||
         name == "_stext" || name == "_etext" || name == "_sinittext" || name == "_einittext" ||
         name == "_edata" || name == "__init_begin" || name == "__init_end" ||
         name.ends_with("_thunk_start") || name.ends_with("_thunk_end");
}

/// A listing names no sections, but the kernel moves as a whole, and so does a module's text.
std::uint16_t section_of(const base::ListedSymbol& line, bool is_text) {
  if (line.module.empty()) return 0;
  return is_text ? 1 : 2;
}

/// Lines of the form "0xBEGIN-0xEND\tNAME".
void add_blacklist(const std::string& path, std::vector<ForbiddenRange>& ranges) {
  each_line(path, [&](std::string_view text) {
    Range range;
    for (Address* bound : {&range.begin, &range.end}) {
      text.remove_prefix(std::min(text.find('x') + 1, text.size()));
      *bound = take_hex(text);
    }
    ranges.push_back({range, Restriction::Blacklist});
    return true;
  });
}

}  // namespace

std::shared_ptr<SymbolTable> read_listed_symbols(const SymbolListing& listing,
                                                 const Architecture& architecture) {
  auto names = std::make_shared<std::string>();
  std::vector<SymbolList::Entry> entries;
  bool hides_addresses = true;
  bool is_per_cpu = false;
  bool is_in_data = false;
  each_line(listing.path, [&](std::string_view text) {
    const std::optional<base::ListedSymbol> line = base::parse_listed_symbol(text);
    if (!line) return true;
    // Each object's symbols come together, the kernel's first.
    if (line->module != listing.module) return entries.empty();
    if (is_noise(line->name)) return true;
    if (line->name.starts_with("__per_cpu_")) {
      is_per_cpu = line->name == "__per_cpu_start" || (is_per_cpu && line->name != "__per_cpu_end");
    }
    // A kernel's data is listed as text if the linker has marked that section as executable.
    is_in_data = line->name == "_sdata" || (is_in_data && line->name != "_edata");
    const bool is_text = !is_in_data && line->is_text();
    hides_addresses = hides_addresses && line->address == 0;
    entries.push_back({.address = line->address,
                       .name = static_cast<std::uint32_t>(names->size()),
                       .section = section_of(*line, is_text),
                       .is_code = is_text && !is_marker(line->name),
                       .is_global = line->is_global(),
                       .is_per_cpu = is_per_cpu && !is_text});
    names->append(line->name).push_back('\0');
    return true;
  });
  if (entries.empty()) {
    throw Error(fmt::format("{} lists no symbols of {}", listing.path,
                            listing.module.empty() ? "the kernel" : listing.module));
  }
  if (hides_addresses) {
    Address next = 0;
    for (SymbolList::Entry& entry : entries) entry.address = ++next;
  }

  const auto read_forbidden = [listing, &architecture](SymbolTable& symbols) {
    std::vector<ForbiddenRange> ranges = marked_ranges(symbols, architecture);
    if (!symbols.hides_addresses()) add_blacklist(listing.blacklist, ranges);
    return ranges;
  };
  return std::make_shared<SymbolList>(std::move(entries), *names, names, read_forbidden,
                                      hides_addresses);
}

}  // namespace tapvm::target
