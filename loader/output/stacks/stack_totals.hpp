// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tapvm::loader {

inline constexpr char kOtherStacks[] = "[other stacks]";

inline std::uint64_t capped_sum(std::uint64_t one, std::uint64_t other) {
  return one + std::min(other, UINT64_MAX - one);
}

// Compares frame by frame, so that stacks which start alike are neighbours.
struct StackOrder {
  bool operator()(std::string_view one, std::string_view other) const;
};

// The weights of folded stacks, such as "main;parse;read". Those that do not fit in memory wait,
// sorted, in temporary files. If no file can be written, further stacks count as kOtherStacks.
class StackTotals {
 public:
  using Visit = std::function<void(std::string_view stack, std::uint64_t weight)>;

  explicit StackTotals(std::size_t memory = std::size_t{sizeof(long) == 8 ? 8 : 1} << 20)
      : memory_(memory) {}

  void add(std::string stack, std::uint64_t weight);
  // Gives each stack once, in order.
  void for_each(const Visit& visit) { merge(runs_.size(), visit); }

  std::uint64_t total() const { return total_; }
  // How many were counted as kOtherStacks, and why.
  std::uint64_t merged() const { return merged_; }
  const std::string& trouble() const { return trouble_; }

 private:
  struct Run {
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> file;
    unsigned level;  // How many merges it has been through.
  };

  // The stacks in memory, with those of the last runs.
  void merge(std::size_t last_runs, const Visit& visit);
  void spill();

  std::size_t memory_;
  std::size_t used_ = 0;
  std::map<std::string, std::uint64_t, StackOrder> held_;
  std::vector<Run> runs_;  // By falling level.
  std::uint64_t total_ = 0;
  std::uint64_t merged_ = 0;
  std::string trouble_;
};

}  // namespace tapvm::loader
