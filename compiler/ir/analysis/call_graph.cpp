// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/ir/analysis/call_graph.hpp"

#include <algorithm>
#include <utility>

namespace tapvm::ir {

CallGraph::CallGraph(const Module& module)
    : callees_(module.functions.size()),
      callers_(module.functions.size()),
      closes_cycle_(module.functions.size()) {
  std::vector<Visit> visits(module.functions.size());
  for (const Probe& probe : module.probes) {
    if (probe.entry_function) explore(module, *probe.entry_function, visits);
    explore(module, probe.function, visits);
  }
}

// With a stack of its own, since a chain of calls is as long as the script makes it.
void CallGraph::explore(const Module& module, std::uint32_t root, std::vector<Visit>& visits) {
  std::vector<std::pair<std::uint32_t, std::size_t>> path{{root, 0}};
  while (!path.empty()) {
    auto& [function, position] = path.back();
    const std::vector<Instruction>& code = module.functions[function].code;
    while (position < code.size() && !code[position].is_call()) ++position;
    if (position == code.size()) {
      visits[function] = Visit::kDone;
      bottom_up_.push_back(function);
      path.pop_back();
      continue;
    }
    const std::uint32_t callee = code[position++].subject();
    callees_[function].push_back(callee);
    callers_[callee].push_back(function);
    if (visits[callee] == Visit::kOpen) {
      closes_cycle_[callee] = 1;
      recursive_ = true;
    } else if (visits[callee] == Visit::kNotYet) {
      visits[callee] = Visit::kOpen;
      path.emplace_back(callee, 0);
    }
  }
}

std::uint32_t CallGraph::depth() const {
  // A call that closes a cycle finds its callee still at 0, and adds nothing.
  std::vector<std::uint32_t> frames(callees_.size());
  std::uint32_t deepest = 0;
  for (const std::uint32_t function : bottom_up_) {
    std::uint32_t below = 0;
    for (const std::uint32_t callee : callees_[function]) below = std::max(below, frames[callee]);
    frames[function] = below + 1;
    deepest = std::max(deepest, below);
  }
  return deepest;
}

void CallGraph::spread(const Edges& edges, std::vector<std::uint64_t>& bits) const {
  std::vector<std::uint32_t> pending = bottom_up_;
  while (!pending.empty()) {
    const std::uint32_t from = pending.back();
    pending.pop_back();
    for (const std::uint32_t to : edges[from]) {
      if ((bits[from] & ~bits[to]) == 0) continue;
      bits[to] |= bits[from];
      pending.push_back(to);
    }
  }
}

}  // namespace tapvm::ir
