// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/symbols/symbol_list.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

namespace tapvm::target {

SymbolList::SymbolList(std::vector<Entry> entries, std::string_view names,
                       std::shared_ptr<const void> owner, ForbiddenReader read_forbidden,
                       bool hides_addresses)
    : names_(names), read_forbidden_(std::move(read_forbidden)), hides_addresses_(hides_addresses) {
  keys_.reserve(entries.size());
  for (std::uint32_t i = 0; i < entries.size(); ++i) keys_.push_back({entries[i].name, i});
  read_entry_ = [entries = std::move(entries), owner = std::move(owner)](std::uint32_t number) {
    return entries[number];
  };
}

SymbolList::SymbolList(std::vector<Key> keys, std::string_view names, EntryReader read_entry,
                       ForbiddenReader read_forbidden)
    : keys_(std::move(keys)),
      names_(names),
      read_entry_(std::move(read_entry)),
      read_forbidden_(std::move(read_forbidden)) {}

Symbol SymbolList::symbol(Key key) const {
  const Entry entry = read_entry_(key.number);
  return {name_of(key),    entry.address,    entry.size,   entry.is_code,
          entry.is_global, entry.is_per_cpu, entry.section};
}

void SymbolList::sort_names() {
  by_name_.resize(keys_.size());
  std::iota(by_name_.begin(), by_name_.end(), 0);
  std::sort(by_name_.begin(), by_name_.end(), [&](std::uint32_t a, std::uint32_t b) {
    return std::strcmp(name_of(keys_[a]), name_of(keys_[b])) < 0;
  });
}

void SymbolList::sort_addresses() {
  by_address_.resize(keys_.size());
  std::iota(by_address_.begin(), by_address_.end(), 0);
  std::vector<Address> addresses;
  addresses.reserve(keys_.size());
  for (const Key key : keys_) addresses.push_back(read_entry_(key.number).address);
  const auto lower = [&](std::uint32_t a, std::uint32_t b) { return addresses[a] < addresses[b]; };
  // Kallsyms comes sorted, and an ELF table in long runs, which suit a merge sort.
  if (!std::is_sorted(addresses.begin(), addresses.end())) {
    std::stable_sort(by_address_.begin(), by_address_.end(), lower);
  }
}

std::vector<Symbol> SymbolList::starting_with(std::string_view prefix) {
  constexpr unsigned kScansWorthASort = 48;
  if (++name_questions_ == kScansWorthASort) sort_names();

  const auto compare = [&](Key key) {
    return std::strncmp(name_of(key), prefix.data(), prefix.size());
  };
  std::vector<Symbol> symbols;
  if (by_name_.empty()) {
    // The last letter tells names apart better than the first, so often an underscore.
    const std::size_t last = prefix.empty() ? 0 : prefix.size() - 1;
    for (const Key key : keys_) {
      const std::size_t probe = key.name + last;
      if (!prefix.empty() && (probe >= names_.size() || names_[probe] != prefix[last])) continue;
      if (compare(key) == 0) symbols.push_back(symbol(key));
    }
    return symbols;
  }
  auto next = std::partition_point(by_name_.begin(), by_name_.end(),
                                   [&](std::uint32_t i) { return compare(keys_[i]) < 0; });
  for (; next != by_name_.end() && compare(keys_[*next]) == 0; ++next) {
    symbols.push_back(symbol(keys_[*next]));
  }
  return symbols;
}

void SymbolList::each_below(Address address, const Visitor& visit) {
  if (by_address_.empty()) sort_addresses();
  auto next = std::partition_point(by_address_.begin(), by_address_.end(), [&](std::uint32_t i) {
    return read_entry_(keys_[i].number).address <= address;
  });
  while (next != by_address_.begin() && visit(symbol(keys_[*--next]))) {
  }
}

const std::vector<ForbiddenRange>& SymbolList::forbidden() {
  if (read_forbidden_) forbidden_ = std::exchange(read_forbidden_, nullptr)(*this);
  return forbidden_;
}

bool is_noise(std::string_view name) {
  if (name.empty() || name[0] == '$' || name[0] == '.') return true;
  if (!name.starts_with("__")) return false;
  name.remove_prefix(2);
  return name.starts_with("kstrtab") || name.starts_with("ksymtab_") || name.starts_with("crc_") ||
         name.starts_with("UNIQUE_ID") || name.starts_with("initcall_") ||
         name.starts_with("pfx_") || name.starts_with("cfi_") || name.starts_with("func__.") ||
         name.starts_with("efistub_") || name.starts_with("kvm_nvhe_") || name.ends_with("_veneer");
}

std::vector<ForbiddenRange> marked_ranges(SymbolTable& symbols, const Architecture& architecture) {
  std::vector<ForbiddenRange> ranges;
  const auto add = [&](const std::string& first, const std::string& last, Restriction why) {
    const std::optional<Symbol> begin = symbols.unique(first);
    const std::optional<Symbol> end = begin ? symbols.unique(last) : std::nullopt;
    if (end) ranges.push_back({{begin->address, end->address}, why});
    return end.has_value();
  };
  const auto add_text = [&](const std::string& area) {
    add("__" + area + "_text_start", "__" + area + "_text_end", Restriction::Blacklist);
  };
  if (!add("__init_begin", "__init_end", Restriction::Init)) {
    add("_sinittext", "_einittext", Restriction::Init);
  }
  for (const char* area : {"kprobes", "noinstr", "entry"}) add_text(area);
  if (architecture.kernel == nullptr) return ranges;
  for (const char* area : architecture.kernel->forbidden_texts) add_text(area);
  return ranges;
}

}  // namespace tapvm::target
