// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "compiler/target/symbols/symbol_table.hpp"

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
  using ForbiddenReader = std::function<std::vector<ForbiddenRange>(SymbolTable&)>;

  /// `owner` keeps `names` alive.
  SymbolList(std::vector<Entry> entries, std::string_view names, std::shared_ptr<const void> owner,
             ForbiddenReader read_forbidden, bool hides_addresses);

  std::vector<Symbol> starting_with(std::string_view prefix) override;
  void each_below(Address address, const Visitor& visit) override;
  const std::vector<ForbiddenRange>& forbidden() override;
  [[nodiscard]] bool hides_addresses() const override { return hides_addresses_; }

 private:
  [[nodiscard]] const char* name_of(const Entry& entry) const { return &names_[entry.name]; }
  [[nodiscard]] Symbol symbol(const Entry& entry) const;
  void sort_names();
  void sort_addresses();

  std::vector<Entry> entries_;
  std::string_view names_;
  std::shared_ptr<const void> owner_;
  ForbiddenReader read_forbidden_;
  bool hides_addresses_;
  unsigned name_questions_ = 0;
  std::vector<std::uint32_t> by_name_;
  std::vector<std::uint32_t> by_address_;
  std::vector<ForbiddenRange> forbidden_;
};

/// Bookkeeping symbols, which no script can want and which kallsyms partly leaves out.
[[nodiscard]] bool is_noise(std::string_view name);

/// The ranges that a kernel's marker symbols show to be closed to kprobes.
[[nodiscard]] std::vector<ForbiddenRange> marked_ranges(SymbolTable& symbols, bool is_x86);

}  // namespace tapvm::target
