// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "compiler/target/architectures/architecture.hpp"
#include "compiler/target/model/symbol_table.hpp"

namespace tapvm::target {

/// Symbols in memory. It is sorted only once enough questions have come to repay that.
class SymbolList final : public SymbolTable {
 public:
  struct Entry {
    Address address = 0;
    std::uint32_t name = 0;  ///< Offset of its NUL-terminated name.
    std::uint32_t size = 0;
    std::uint16_t section = 0;
    bool is_code = false;
    bool is_global = false;
    bool is_per_cpu = false;
  };
  /// Stands for an entry that is kept elsewhere, under that number.
  struct Key {
    std::uint32_t name = 0;
    std::uint32_t number = 0;
  };
  using EntryReader = std::function<Entry(std::uint32_t number)>;
  using ForbiddenReader = std::function<std::vector<ForbiddenRange>(SymbolTable&)>;

  /// `owner` keeps `names` alive.
  SymbolList(std::vector<Entry> entries, std::string_view names, std::shared_ptr<const void> owner,
             ForbiddenReader read_forbidden, bool hides_addresses);
  /// `read_entry` keeps `names` alive.
  SymbolList(std::vector<Key> keys, std::string_view names, EntryReader read_entry,
             ForbiddenReader read_forbidden);

  std::vector<Symbol> starting_with(std::string_view prefix) override;
  void each_below(Address address, const Visitor& visit) override;
  const std::vector<ForbiddenRange>& forbidden() override;
  [[nodiscard]] bool hides_addresses() const override { return hides_addresses_; }

 private:
  [[nodiscard]] const char* name_of(Key key) const { return &names_[key.name]; }
  [[nodiscard]] Symbol symbol(Key key) const;
  void sort_names();
  void sort_addresses();

  std::vector<Key> keys_;
  std::string_view names_;
  EntryReader read_entry_;
  ForbiddenReader read_forbidden_;
  bool hides_addresses_ = false;
  unsigned name_questions_ = 0;
  std::vector<std::uint32_t> by_name_;
  std::vector<std::uint32_t> by_address_;
  std::vector<ForbiddenRange> forbidden_;
};

/// Bookkeeping symbols, which no script can want and which kallsyms partly leaves out.
[[nodiscard]] bool is_noise(std::string_view name);

/// The ranges that a kernel's marker symbols show to be closed to kprobes.
[[nodiscard]] std::vector<ForbiddenRange> marked_ranges(SymbolTable& symbols,
                                                        const Architecture& architecture);

}  // namespace tapvm::target
