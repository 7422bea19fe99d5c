// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/emit/needs.hpp"

#include <fmt/core.h>

#include <utility>

#include "compiler/diagnostics/diagnostic.hpp"
#include "compiler/sema/model/program.hpp"

namespace tapvm::emission {
namespace {

std::uint32_t own_context(const ir::Instruction& instruction) {
  if (instruction.is_intrinsic()) return tvm_intrinsics[instruction.subject()].context;
  return instruction.opcode >= TVM_ELOAD && instruction.opcode <= TVM_ESTORE_S ? TVM_CONTEXT_ENTRY
                                                                               : 0;
}

// The last place in the user's own text on a way from the handler to what needs the context.
Location find_culprit(const ir::Module& module, std::uint32_t handler, std::uint32_t missing,
                      const SourceManager& sources) {
  std::vector<char> seen(module.functions.size());
  std::vector<std::pair<std::uint32_t, Location>> pending{
      {handler, module.functions[handler].location}};
  for (std::size_t next = 0; next < pending.size(); ++next) {
    const auto [function, called_at] = pending[next];
    for (const ir::Instruction& instruction : module.functions[function].code) {
      const bool usable = instruction.location.known() && !sources.in_library(instruction.location);
      const Location here = usable ? instruction.location : called_at;
      if ((own_context(instruction) & missing) != 0) return here;
      if (instruction.is_call() && std::exchange(seen[instruction.subject()], 1) == 0) {
        pending.emplace_back(instruction.subject(), here);
      }
    }
  }
  return module.functions[handler].location;
}

void check_context(const ir::Module& module, const ir::Probe& probe,
                   const std::vector<Needs>& needs, const SourceManager& sources) {
  const tvm_probe_kind_info& kind = tvm_probe_kinds[probe.kind];
  const std::uint32_t missing = needs[probe.function].context & ~kind.context;
  if (missing == 0) return;
  if ((missing & TVM_CONTEXT_REQUEST) != 0) {
    throw CompileError(find_culprit(module, probe.function, missing, sources),
                       fmt::format("this writes a reply, which '{}' probes do not give", kind.name))
        .note(probe.handler->location, "it is reached from this probe")
        .hint("use it in a prometheus, json_data or procfs read probe");
  }
  const char* what =
      (missing & TVM_CONTEXT_REGISTERS) != 0 ? "the registers of probed code" : "a context";
  throw CompileError(find_culprit(module, probe.function, missing, sources),
                     fmt::format("this needs {}, which '{}' probes do not have", what, kind.name))
      .note(probe.handler->location, "it is reached from this probe")
      .hint("use it in a probe on code, such as kernel.function(\"NAME\")");
}

}  // namespace

std::vector<Needs> find_needs(const ir::Module& module, const ir::CallGraph& graph,
                              const std::vector<std::uint32_t>& lock_of,
                              const SourceManager& sources) {
  std::vector<std::uint64_t> locks(module.functions.size());  // Writes, then reads.
  std::vector<std::uint64_t> contexts(module.functions.size());
  for (const std::uint32_t function : graph.bottom_up()) {
    for (const ir::Instruction& instruction : module.functions[function].code) {
      contexts[function] |= own_context(instruction);
      if (!instruction.uses_global()) continue;
      const tvm_lock_set set =
          tvm_access_needs(ir::describe(instruction.opcode).flags, lock_of[instruction.subject()]);
      locks[function] |= std::uint64_t{set.writes} << 32 | set.reads;
    }
  }
  graph.spread_to_callers(locks);
  graph.spread_to_callers(contexts);

  std::vector<Needs> needs(module.functions.size());
  for (const std::uint32_t function : graph.bottom_up()) {
    const auto writes = static_cast<std::uint32_t>(locks[function] >> 32);
    needs[function] = {{static_cast<std::uint32_t>(locks[function]) & ~writes, writes},
                       static_cast<std::uint32_t>(contexts[function])};
  }
  for (const ir::Probe& probe : module.probes) check_context(module, probe, needs, sources);
  return needs;
}

}  // namespace tapvm::emission
