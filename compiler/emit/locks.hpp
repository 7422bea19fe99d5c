// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <vector>

#include "compiler/ir/analysis/call_graph.hpp"
#include "compiler/sema/model/program.hpp"

namespace tapvm::emission {

// The lock of each global; see "Locks" in doc/bytecode.md. Any choice among the shared locks is
// safe, since what each function takes is worked out afterwards; this one keeps handlers apart.
std::vector<std::uint32_t> plan_locks(const Program& program, const ir::Module& module,
                                      const ir::CallGraph& graph);

// Inserts `lock` as late as possible, but before a loop rather than in it.
void place_lock_instructions(ir::Function& function, const std::vector<std::uint32_t>& lock_of);

}  // namespace tapvm::emission
