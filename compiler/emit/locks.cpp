// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/emit/locks.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "compiler/ir/analysis/flow.hpp"

namespace tapvm::emission {
namespace {

constexpr std::uint32_t kFirstSharedLock = TVM_LOCK_PER_CPU + 1;
constexpr std::uint32_t kSharedLocks = TVM_LOCK_NONE - kFirstSharedLock;

// A set of the handlers that can run at the same time as others. Bit 0 says that one of them is
// hot; the rest name them, though not uniquely once there are very many.
using Handlers = std::uint64_t;
constexpr Handlers kHot = 1;

struct Usage {
  Handlers readers = 0;
  Handlers adders = 0;
  Handlers writers = 0;  // In any way but adding.

  Handlers changers() const { return adders | writers; }
  Handlers users() const { return readers | changers(); }
};

bool is_rare(tvm_probe_kind kind) {
  return kind == TVM_PROBE_TIMER || kind == TVM_PROBE_JIFFIES ||
         (tvm_probe_kinds[kind].context & TVM_CONTEXT_REQUEST) != 0;
}

std::vector<Handlers> handlers_by_function(const ir::Module& module, const ir::CallGraph& graph) {
  std::vector<Handlers> handlers(module.functions.size());
  unsigned count = 0;
  for (const ir::Probe& probe : module.probes) {
    if ((tvm_probe_kinds[probe.kind].context & TVM_CONTEXT_ALONE) != 0) continue;
    const Handlers heat = is_rare(probe.kind) ? 0 : kHot;
    const auto next_handler = [&] { return Handlers{2} << (count++ % 63) | heat; };
    handlers[probe.function] = next_handler();
    if (probe.entry_function) handlers[*probe.entry_function] = next_handler();
  }
  graph.spread_to_callees(handlers);
  return handlers;
}

std::vector<Usage> find_usage(const Program& program, const ir::Module& module,
                              const ir::CallGraph& graph) {
  const std::vector<Handlers> handlers = handlers_by_function(module, graph);
  std::vector<Usage> usage(program.globals.size());
  for (const std::uint32_t function : graph.bottom_up()) {
    for (const ir::Instruction& instruction : module.functions[function].code) {
      if (!instruction.uses_global()) continue;
      const std::uint32_t flags = ir::describe(instruction.opcode).flags;
      Usage& of_global = usage[instruction.subject()];
      if ((flags & TVM_OP_READS) != 0) of_global.readers |= handlers[function];
      if ((flags & TVM_OP_ADDS) != 0) of_global.adders |= handlers[function];
      if ((flags & TVM_OP_WRITES) != 0) of_global.writers |= handlers[function];
    }
  }
  return usage;
}

bool suits_per_cpu(const Global& global, const Usage& usage) {
  return !global.wraps && (usage.adders & kHot) != 0 &&
         ((usage.readers | usage.writers) & kHot) == 0;
}

bool needs_lock(const ir::Instruction& instruction, const std::vector<std::uint32_t>& lock_of) {
  return instruction.uses_global() && lock_of[instruction.subject()] != TVM_LOCK_NONE;
}

}  // namespace

std::vector<std::uint32_t> plan_locks(const Program& program, const ir::Module& module,
                                      const ir::CallGraph& graph) {
  const std::vector<Usage> usage = find_usage(program, module, graph);
  std::vector<std::uint32_t> lock_of(usage.size(), TVM_LOCK_NONE);
  std::unordered_map<Handlers, std::uint32_t> lock_of_users;
  std::array<Handlers, TVM_LOCK_NONE> writers_of_lock{};
  for (std::size_t global = 0; global < usage.size(); ++global) {
    if (usage[global].changers() == 0) continue;
    if (suits_per_cpu(program.globals[global], usage[global])) {
      lock_of[global] = TVM_LOCK_PER_CPU;
      continue;
    }
    const auto fresh =
        kFirstSharedLock + static_cast<std::uint32_t>(lock_of_users.size()) % kSharedLocks;
    lock_of[global] = lock_of_users.try_emplace(usage[global].users(), fresh).first->second;
    writers_of_lock[lock_of[global]] |= usage[global].changers();
  }

  // Where all its users exclude each other anyway, per-CPU values would only cost a second lock.
  for (std::size_t global = 0; global < usage.size(); ++global) {
    for (std::uint32_t lock = kFirstSharedLock;
         lock_of[global] == TVM_LOCK_PER_CPU && lock < TVM_LOCK_NONE; ++lock) {
      if ((usage[global].users() & ~writers_of_lock[lock]) == 0) lock_of[global] = lock;
    }
  }
  return lock_of;
}

void place_lock_instructions(ir::Function& function, const std::vector<std::uint32_t>& lock_of) {
  std::vector<int> next_use(function.code.size() + 1, ir::kNever);
  for (int position = function.size() - 1; position >= 0; --position) {
    next_use[position] =
        needs_lock(function.code[position], lock_of) ? position : next_use[position + 1];
  }
  if (next_use[0] == ir::kNever) return;

  const ir::Labels labels(function);
  std::vector<char> held_at(function.label_count, 1);  // On every edge seen so far.
  bool held = false;
  int position = 0;
  for (ir::Instruction& instruction : std::exchange(function.code, {})) {
    const int last_covered =
        instruction.is_label() ? labels.loop_end(instruction.label()) : position;
    if (!held && next_use[position] <= last_covered) {
      function.code.push_back({TVM_LOCK, {}, function.location});
      held = true;
    }
    if (instruction.is_label()) held = held && held_at[instruction.label()] != 0;
    const ir::Label target = instruction.is_jump() ? instruction.label() : instruction.guard;
    if (target != ir::kNoLabel && !held) held_at[target] = 0;
    if (instruction.stops()) held = true;  // No path goes on, so it rules nothing out.
    function.code.push_back(std::move(instruction));
    ++position;
  }
}

}  // namespace tapvm::emission
