// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/ir/analysis/stack_flow.hpp"

#include <algorithm>
#include <bit>
#include <string_view>
#include <utility>

namespace tapvm::ir {
namespace {

// The key or element of an array that operand number `which` stands for.
Holder part_of_array(const Instruction& instruction, std::size_t which) {
  const std::string_view letters = describe(instruction.opcode).operands;
  const std::size_t list = letters.find('*');
  if (which < list) return {Holder::Kind::kElement, instruction.subject()};
  std::uint32_t keys = letters[list - 1] == 'M' ? instruction.operands[list - 1].id() : UINT32_MAX;
  for (std::size_t earlier = list; earlier < which; ++earlier) keys &= keys - 1;
  return {Holder::Kind::kKey, instruction.subject(),
          static_cast<std::uint32_t>(std::countr_zero(keys))};
}

bool outlasts_hit(const Holder& holder) {
  return holder.kind == Holder::Kind::kKey || holder.kind == Holder::Kind::kElement ||
         holder.kind == Holder::Kind::kEntrySlot;
}

}  // namespace

std::optional<std::uint32_t> packing_intrinsic(const Instruction& instruction) {
  if (instruction.opcode != TVM_INTR_S) return std::nullopt;
  switch (instruction.subject()) {
    case TVM_INTRINSIC_backtrace:
      return TVM_INTRINSIC_packed_backtrace;
    case TVM_INTRINSIC_user_backtrace:
      return TVM_INTRINSIC_packed_user_backtrace;
    default:
      return std::nullopt;
  }
}

bool takes_backtrace(const Module& module) {
  return std::ranges::any_of(module.functions, [](const Function& function) {
    return std::ranges::any_of(function.code, [](const Instruction& instruction) {
      return packing_intrinsic(instruction).has_value();
    });
  });
}

StackFlow::StackFlow(const Module& module, const CallGraph& graph) : module_(module) {
  for (const Probe& probe : module.probes) {
    if (probe.entry_function) handler_of_entry_[*probe.entry_function] = probe.function;
  }
  Edges forward;
  Edges backward;
  const auto connect = [&](Holder from, Holder to) {
    if (from.kind == Holder::Kind::kEmpty || to.kind == Holder::Kind::kText) return;
    forward[from].push_back(to);
    backward[to].push_back(from);
  };
  for (const std::uint32_t function : graph.bottom_up()) {
    for (const Instruction& instruction : module.functions[function].code) {
      for (std::size_t which = 0; which < instruction.operands.size(); ++which) {
        if (!instruction.operands[which].is_string()) continue;
        const Holder operand = holder(function, instruction.operands[which]);
        if (which == 0 && instruction.has_result()) {
          connect(source(function, instruction), operand);
        } else {
          connect(operand, destination(function, instruction, which));
        }
      }
    }
  }

  const std::set<Holder> texts = reach(forward, {Holder{Holder::Kind::kText}});
  std::vector<Holder> stores;
  for (const Holder& reached : reach(forward, {Holder{Holder::Kind::kBacktrace}})) {
    if (outlasts_hit(reached) && !texts.contains(reached)) stores.push_back(reached);
  }
  packed_ = reach(backward, std::move(stores));
}

Holder StackFlow::holder(std::uint32_t function, Operand operand) const {
  if (operand.is_register()) return {Holder::Kind::kRegister, function, operand.id()};
  return {module_.strings[operand.id()].empty() ? Holder::Kind::kEmpty : Holder::Kind::kText};
}

Holder StackFlow::source(std::uint32_t function, const Instruction& instruction) const {
  switch (instruction.opcode) {
    case TVM_MOVE_S:
      return holder(function, instruction.operands[1]);
    case TVM_CALL_S:
      return {Holder::Kind::kResult, instruction.subject()};
    case TVM_AKEY_S:
      return {Holder::Kind::kKey, instruction.subject(), instruction.operands.back().id()};
    case TVM_AGET_S:
    case TVM_AVALUE_S:
      return {Holder::Kind::kElement, instruction.subject()};
    case TVM_ELOAD_S:
      return entry_slot(function, instruction);
    default:
      return {packing_intrinsic(instruction) ? Holder::Kind::kBacktrace : Holder::Kind::kText};
  }
}

Holder StackFlow::destination(std::uint32_t function, const Instruction& instruction,
                              std::size_t which) const {
  if (instruction.opcode == TVM_MOVE_S) return holder(function, instruction.result());
  if (instruction.opcode == TVM_RET_S) return {Holder::Kind::kResult, function};
  if (instruction.opcode == TVM_ESTORE_S) return entry_slot(function, instruction);
  if (instruction.is_call()) {
    const std::vector<Operand>& parameters = module_.functions[instruction.subject()].parameters;
    const std::size_t first_argument = instruction.operands.size() - parameters.size();
    return holder(instruction.subject(), parameters[which - first_argument]);
  }
  if (instruction.uses_global() && instruction.opcode != TVM_GSTORE_S) {
    return part_of_array(instruction, which);
  }
  return {Holder::Kind::kText};
}

std::set<Holder> StackFlow::reach(const Edges& edges, std::vector<Holder> pending) {
  std::set<Holder> reached;
  while (!pending.empty()) {
    const Holder next = pending.back();
    pending.pop_back();
    const auto onward = edges.find(next);
    if (reached.insert(next).second && onward != edges.end()) {
      pending.insert(pending.end(), onward->second.begin(), onward->second.end());
    }
  }
  return reached;
}

Holder StackFlow::entry_slot(std::uint32_t function, const Instruction& instruction) const {
  const auto handler = handler_of_entry_.find(function);
  return {Holder::Kind::kEntrySlot, handler != handler_of_entry_.end() ? handler->second : function,
          instruction.subject()};
}

}  // namespace tapvm::ir
