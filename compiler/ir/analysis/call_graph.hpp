// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <vector>

#include "compiler/ir/ir.hpp"

namespace tapvm::ir {

// The functions that the probes reach, and who calls whom.
class CallGraph {
 public:
  explicit CallGraph(const Module& module);

  // Callees come before their callers, except in a cycle.
  const std::vector<std::uint32_t>& bottom_up() const { return bottom_up_; }
  // True of at least one function in every cycle.
  bool closes_cycle(std::uint32_t function) const { return closes_cycle_[function] != 0; }
  bool recursive() const { return recursive_; }
  std::size_t call_count(std::uint32_t function) const { return callers_[function].size(); }
  // The longest chain of calls from a handler that goes round no cycle.
  std::uint32_t depth() const;

  // Each takes bits for every function, and ors them along the calls until nothing changes.
  void spread_to_callers(std::vector<std::uint64_t>& bits) const { spread(callers_, bits); }
  void spread_to_callees(std::vector<std::uint64_t>& bits) const { spread(callees_, bits); }

 private:
  using Edges = std::vector<std::vector<std::uint32_t>>;
  enum class Visit : std::uint8_t { kNotYet, kOpen, kDone };

  void explore(const Module& module, std::uint32_t root, std::vector<Visit>& visits);
  void spread(const Edges& edges, std::vector<std::uint64_t>& bits) const;

  Edges callees_;
  Edges callers_;
  std::vector<std::uint32_t> bottom_up_;
  std::vector<char> closes_cycle_;
  bool recursive_ = false;
};

}  // namespace tapvm::ir
