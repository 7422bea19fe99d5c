// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <vector>

#include "compiler/ir/analysis/call_graph.hpp"

namespace tapvm::emission {

// What a function and all that it calls require of a handler.
struct Needs {
  tvm_lock_set locks{};
  std::uint32_t context = 0;
};

// By function. Throws CompileError if a site lacks the context that its handler needs.
std::vector<Needs> find_needs(const ir::Module& module, const ir::CallGraph& graph,
                              const std::vector<std::uint32_t>& lock_of,
                              const SourceManager& sources);

}  // namespace tapvm::emission
