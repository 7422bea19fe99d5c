// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/ir/optimize/optimize.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "compiler/ir/analysis/call_graph.hpp"
#include "compiler/ir/optimize/inline.hpp"
#include "compiler/ir/optimize/passes.hpp"

namespace tapvm::ir {
namespace {

// Every bound here is a constant, which is what keeps the time linear.
constexpr int kRounds = 4;
constexpr int kAlwaysInlined = 16;  // Instructions.
constexpr int kInlinedIfOnlyCall = 96;
constexpr int kWorthSpecializing = 400;
constexpr int kSpecializationDepth = 4;
constexpr int kSpecializationWork = 30000;  // Instructions, over the whole module.

// Inlining leaves gaps in the numbering, which callers would otherwise inherit and multiply.
void renumber(Function& function) {
  std::vector<std::uint32_t> registers(function.register_count, UINT32_MAX);
  std::vector<Label> labels(function.label_count, kNoLabel);
  function.register_count = function.label_count = 0;
  const auto rename = [](std::vector<std::uint32_t>& names, std::uint32_t old,
                         std::uint32_t& count) {
    if (names[old] == UINT32_MAX) names[old] = count++;
    return names[old];
  };
  const auto rename_registers = [&](std::vector<Operand>& operands) {
    for (Operand& operand : operands) {
      if (operand.is_register()) {
        operand.value = rename(registers, operand.id(), function.register_count);
      }
    }
  };
  rename_registers(function.parameters);
  for (Instruction& instruction : function.code) {
    rename_registers(instruction.operands);
    if (instruction.is_label() || instruction.is_jump()) {
      instruction.operands.back().value = rename(labels, instruction.label(), function.label_count);
    }
    if (instruction.guard != kNoLabel) {
      instruction.guard = rename(labels, instruction.guard, function.label_count);
    }
  }
}

class Optimizer {
 public:
  Optimizer(Module& module, const SourceManager& sources)
      : module_(module),
        sources_(sources),
        graph_(module),
        effects_(module),
        asks_(module.functions.size()) {
    for (const std::uint32_t function : graph_.bottom_up()) {
      asks_[function] =
          std::ranges::any_of(module.functions[function].code, asks_about_site) ? 1 : 0;
    }
    graph_.spread_to_callers(asks_);
  }

  void run() {
    std::vector<const Probe*> probes(module_.functions.size());
    for (const Probe& probe : module_.probes) {
      probes[probe.function] = &probe;
      if (probe.entry_function) probes[*probe.entry_function] = &probe;
    }
    for (const std::uint32_t function : graph_.bottom_up()) {
      probe_ = probes[function];
      improve(module_.functions[function], 0);
      effects_.record(function, module_.functions[function]);
    }
    for (Function& function : module_.functions) compute_in_place(function);
  }

 private:
  // A function, the kind of probe or -1, then the position and value of each constant argument.
  using Signature = std::vector<std::int64_t>;

  void improve(Function& function, int depth) {
    if (probe_ != nullptr) answer_for_kind(function, probe_->kind, module_.strings);
    propagate(function, module_.strings, effects_);
    bool changed = inline_calls(function, depth);
    if (probe_ != nullptr) answer_for_kind(function, probe_->kind, module_.strings);
    for (int round = 0; round < kRounds; ++round) {
      // Other probes of the kind share a specialized function.
      if (probe_ != nullptr && depth == 0) changed |= answer_for_own_sites(function);
      if (changed) propagate(function, module_.strings, effects_);
      changed = thread_jumps(function);
      changed |= remove_dead_code(function);
      if (!changed) break;
    }
    postpone_work(function, effects_);
    merge_prints(function, module_.strings);
    renumber(function);
  }

  bool answer_for_own_sites(Function& function) {
    const bool is_entry = &function != &module_.functions[probe_->function];
    return answer_for_sites(function, *probe_, is_entry, module_.strings);
  }

  bool inline_calls(Function& function, int depth) {
    if (!calls_anything(function)) return false;
    std::vector<Instruction> old = std::exchange(function.code, {});
    function.code.reserve(old.size());
    for (Instruction& instruction : old) {
      if (const Function* body = instruction.is_call() ? body_for(instruction, depth) : nullptr) {
        append_inlined(function, instruction, *body, sources_);
      } else {
        function.code.push_back(std::move(instruction));
      }
    }
    return true;
  }

  // What to put in place of a call, or null to leave it.
  const Function* body_for(const Instruction& call, int depth) {
    if (graph_.closes_cycle(call.subject())) return nullptr;
    const Function& callee = module_.functions[call.subject()];
    const int limit =
        graph_.call_count(call.subject()) == 1 && depth == 0 ? kInlinedIfOnlyCall : kAlwaysInlined;
    if (callee.size() <= kAlwaysInlined && !calls_anything(callee)) return &callee;
    const Function* special = depth < kSpecializationDepth ? specialize(call, depth) : nullptr;
    const Function& best = special != nullptr ? *special : callee;
    return best.size() <= limit ? &best : nullptr;
  }

  static bool calls_anything(const Function& function) {
    return std::any_of(function.code.begin(), function.code.end(),
                       [](const Instruction& instruction) { return instruction.is_call(); });
  }

  // The callee as it is for this call's constant arguments and this kind of probe: ulong_arg(1)
  // shrinks to one register.
  const Function* specialize(const Instruction& call, int depth) {
    const Function& callee = module_.functions[call.subject()];
    if (callee.size() > kWorthSpecializing) return nullptr;
    const std::span<const Operand> arguments = call.inputs().subspan(1);
    const bool depends_on_kind = probe_ != nullptr && asks_[call.subject()] != 0;
    Signature signature{call.subject(), depends_on_kind ? std::int64_t{probe_->kind} : -1};
    std::vector<Instruction> constants;
    for (std::size_t which = 0; which < arguments.size(); ++which) {
      if (arguments[which].is_register()) continue;
      signature.insert(signature.end(), {static_cast<std::int64_t>(which), arguments[which].value});
      constants.push_back(make_move(callee.parameters[which], arguments[which]));
    }
    if (constants.empty() && !depends_on_kind) return nullptr;
    if (const auto known = specializations_.find(signature); known != specializations_.end()) {
      return &known->second;
    }
    if (work_left_ < callee.size()) return nullptr;
    work_left_ -= callee.size();

    Function special = callee;
    special.code.insert(special.code.begin(), constants.begin(), constants.end());
    improve(special, depth + 1);
    return &specializations_.emplace(std::move(signature), std::move(special)).first->second;
  }

  Module& module_;
  const SourceManager& sources_;
  CallGraph graph_;
  EffectTable effects_;
  std::vector<std::uint64_t> asks_;  // By function: 1 if it, or what it calls, asks about the site.
  const Probe* probe_ = nullptr;     // Set while a handler is being improved.
  std::map<Signature, Function> specializations_;
  int work_left_ = kSpecializationWork;
};

}  // namespace

void optimize(Module& module, const SourceManager& sources) {
  Optimizer(module, sources).run();
}

}  // namespace tapvm::ir
