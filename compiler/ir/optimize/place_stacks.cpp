// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/ir/optimize/place_stacks.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "bytecode/format/placed_stack.h"
#include "compiler/ir/analysis/stack_flow.hpp"
#include "compiler/ir/optimize/merge_keys.hpp"

namespace tapvm::ir {
namespace {

// What goes into a family of holders that pass strings among themselves, and what is done with it.
enum Trait : unsigned {
  kGetsUserStack = 1,
  kGetsKernelStack = 2,
  kGetsText = 4,
  kIsReadAsText = 8,
  kIsNamed = 16,
  kShowsAddresses = 32,
  // Two entries for one stack would be seen, where those of print_folded() add up.
  kShowsEachEntry = 64,
  kCannotWait = 128,
  kSources = kGetsUserStack | kGetsKernelStack | kGetsText,
};

bool calls_intrinsic(const Instruction& instruction, std::uint32_t intrinsic) {
  return instruction.opcode == TVM_INTR_S && instruction.subject() == intrinsic;
}

// What decides whether an array can have keys that are postponed, each of which is unlike any
// other.
struct ArrayUse {
  std::set<std::uint32_t> new_stack_keys;  // Those that get a backtrace straight from a hit.
  bool needs_equal_keys = false;
  bool has_limited_sort = false;
  bool is_listed_before_end = false;
};

bool runs_alone(const Probe& probe) {
  return (tvm_probe_kinds[probe.kind].context & TVM_CONTEXT_ALONE) != 0;
}

class StackPlacer {
 public:
  StackPlacer(Module& module, const Program& program)
      : module_(module), program_(program), graph_(module), flow_(module, graph_) {}

  void run() {
    for (const std::uint32_t function : graph_.bottom_up()) {
      const std::vector<Instruction>& code = module_.functions[function].code;
      // An unread array's stacks are shown by name, so the order of their addresses is not seen.
      const bool shows_order =
          std::ranges::none_of(code, [&](const Instruction& one) { return shows_global(one); });
      for (const Instruction& instruction : code) {
        if (instruction.opcode != TVM_ASORT) {
          survey(function, instruction);
        } else if (shows_order) {
          survey_sort(instruction);
        }
      }
    }
    const std::vector<LateArray> late_arrays = decide_what_waits();
    for (const std::uint32_t number : graph_.bottom_up()) {
      Function& function = module_.functions[number];
      for (Instruction& instruction : std::exchange(function.code, {})) {
        if (calls_intrinsic(instruction, TVM_INTRINSIC_user_backtrace)) place(number, instruction);
        if (shows_global(instruction)) name_arguments(number, instruction);
        function.code.push_back(std::move(instruction));
      }
    }
    for (const Probe& probe : module_.probes) {
      if (probe.kind != TVM_PROBE_END && probe.kind != TVM_PROBE_ERROR) continue;
      for (const LateArray& array : late_arrays)
        merge_completed_keys(module_.functions[probe.function], array);
    }
  }

 private:
  Holder family_of(Holder holder) {
    Holder head = holder;
    while (leaders_.contains(head)) head = leaders_[head];
    while (holder != head) holder = std::exchange(leaders_[holder], head);
    return head;
  }

  unsigned& traits_of(Holder holder) { return traits_[family_of(holder)]; }

  void connect(Holder from, Holder to) {
    if (from.kind == Holder::Kind::kEmpty) return;
    if (to.kind != Holder::Kind::kKey && from.kind != Holder::Kind::kText)
      flows_[from].push_back(to);
    if (to.kind == Holder::Kind::kText) {
      traits_of(from) |= kIsReadAsText;
    } else if (from.kind == Holder::Kind::kText) {
      traits_of(to) |= kGetsText;
    } else if (const Holder family = family_of(from); family != family_of(to)) {
      traits_of(to) |= traits_[family];
      leaders_[family] = family_of(to);
    }
  }

  bool shows_global(const Instruction& instruction) const {
    if (!instruction.meaning) return false;
    const tvm_meaning_kind kind = module_.meanings[*instruction.meaning].kind;
    return kind == TVM_MEANS_GLOBAL || kind == TVM_MEANS_AGGREGATE;
  }

  void survey(std::uint32_t function, const Instruction& instruction) {
    for (std::size_t which = 0; which < instruction.operands.size(); ++which) {
      if (!instruction.operands[which].is_string()) continue;
      const Holder operand = flow_.holder(function, instruction.operands[which]);
      if (which == 0 && instruction.has_result()) {
        survey_result(function, instruction, operand);
      } else if (calls_intrinsic(instruction, TVM_INTRINSIC_place_stack)) {
        const bool is_folded = instruction.operands.back() == number(0);
        traits_of(operand) |= is_folded ? kIsNamed : kIsNamed | kShowsAddresses | kShowsEachEntry;
      } else if (shows_global(instruction)) {
        traits_of(operand) |= kIsNamed | kShowsEachEntry;
      } else if (!compares_with_nothing(function, instruction)) {
        connect(operand, flow_.destination(function, instruction, which));
      }
    }
  }

  void survey_result(std::uint32_t function, const Instruction& instruction, Holder result) {
    if (calls_intrinsic(instruction, TVM_INTRINSIC_user_backtrace)) {
      traits_of(result) |= kGetsUserStack;
      backtraces_.push_back(result);
    } else if (calls_intrinsic(instruction, TVM_INTRINSIC_backtrace)) {
      traits_of(result) |= kGetsKernelStack;
    } else {
      connect(flow_.source(function, instruction), result);
    }
  }

  // Placed stacks do not sort as their texts would.
  void survey_sort(const Instruction& sort) {
    const std::uint32_t column = sort.operands[1].id();
    traits_of(column < TVM_SORT_VALUE ? Holder{Holder::Kind::kKey, sort.subject(), column}
                                      : Holder{Holder::Kind::kElement, sort.subject()}) |=
        kIsReadAsText;
  }

  bool compares_with_nothing(std::uint32_t function, const Instruction& instruction) const {
    return instruction.opcode == TVM_COMPARE &&
           std::ranges::any_of(instruction.inputs(), [&](Operand side) {
             return flow_.holder(function, side).kind == Holder::Kind::kEmpty;
           });
  }

  static bool can_be_placed(unsigned traits) {
    return (traits & (kSources | kIsReadAsText | kIsNamed)) == (kGetsUserStack | kIsNamed);
  }

  static std::int64_t placing_for(unsigned traits) {
    return (traits & kShowsAddresses) != 0 ? TVM_PLACE_ADDRESSES : 0;
  }

  // `key` gets a backtrace that has not been a key yet.
  void note_new_key(const Instruction& instruction, Holder key, ArrayUse& use) const {
    const Global& array = program_.globals[key.owner];
    const bool adds = instruction.opcode == TVM_AADD || instruction.opcode == TVM_ASAMPLE;
    const bool can_overflow = array.wraps || (array.size != 0 && instruction.guard == kNoLabel);
    use.new_stack_keys.insert(key.index);
    use.needs_equal_keys |= !adds || can_overflow;
  }

  std::map<std::uint32_t, ArrayUse> survey_new_stacks() {
    const std::set<Holder> fresh = StackFlow::reach(flows_, backtraces_);
    std::vector<std::uint64_t> runs_early(module_.functions.size());
    for (const Probe& probe : module_.probes) {
      runs_early[probe.function] |= runs_alone(probe) ? 0 : 1;
      if (probe.entry_function) runs_early[*probe.entry_function] = 1;
    }
    graph_.spread_to_callees(runs_early);

    std::map<std::uint32_t, ArrayUse> uses;
    for (const std::uint32_t function : graph_.bottom_up()) {
      for (const Instruction& instruction : module_.functions[function].code) {
        if (instruction.opcode == TVM_ASORT) {
          uses[instruction.subject()].has_limited_sort |= instruction.operands.back() != number(0);
        } else if (instruction.opcode == TVM_AFIRST) {
          uses[instruction.subject()].is_listed_before_end |= runs_early[function] != 0;
        }
        for (std::size_t which = instruction.has_result() ? 1 : 0;
             which < instruction.operands.size(); ++which) {
          if (!instruction.operands[which].is_string()) continue;
          const Holder operand = flow_.holder(function, instruction.operands[which]);
          if (!fresh.contains(operand)) continue;
          const Holder to = flow_.destination(function, instruction, which);
          if (to.kind == Holder::Kind::kKey) note_new_key(instruction, to, uses[to.owner]);
          if (calls_intrinsic(instruction, TVM_INTRINSIC_place_stack) &&
              runs_early[function] != 0 &&
              (instruction.operands.back().value & TVM_PLACE_FOR_NAMES) != 0) {
            traits_of(operand) |= kCannotWait;
          }
        }
      }
    }
    return uses;
  }

  // A stack may be postponed only if the script cannot tell. Returns the arrays that need merging.
  std::vector<LateArray> decide_what_waits() {
    const std::map<std::uint32_t, ArrayUse> uses = survey_new_stacks();
    const auto can_merge = [&](std::uint32_t array) {
      return program_.globals[array].type == Type::kLong;
    };
    for (const auto& [array, use] : uses) {
      for (const std::uint32_t key : use.new_stack_keys) {
        unsigned& traits = traits_of({Holder::Kind::kKey, array, key});
        const bool adds_up_anyway = (traits & kShowsEachEntry) == 0 && !use.has_limited_sort;
        const bool is_merged_in_time = can_merge(array) && !use.is_listed_before_end;
        if (use.needs_equal_keys || !(adds_up_anyway || is_merged_in_time)) traits |= kCannotWait;
      }
    }
    std::vector<LateArray> late;
    for (const auto& [array, use] : uses) {
      LateArray merged{array, {}, {}};
      for (const Type type : program_.globals[array].keys)
        merged.key_is_string.push_back(type == Type::kString);
      for (const std::uint32_t key : use.new_stack_keys) {
        const unsigned traits = traits_of({Holder::Kind::kKey, array, key});
        if (can_be_placed(traits) && (traits & kCannotWait) == 0)
          merged.placings[key] = placing_for(traits);
      }
      if (can_merge(array) && !merged.placings.empty()) late.push_back(std::move(merged));
    }
    return late;
  }

  void place(std::uint32_t function, Instruction& backtrace) {
    const unsigned traits = traits_of(flow_.holder(function, backtrace.result()));
    if (!can_be_placed(traits)) return;
    backtrace.operands[1] = selector(TVM_INTRINSIC_placed_user_backtrace);
    backtrace.operands.push_back(
        number(placing_for(traits) | ((traits & kCannotWait) != 0 ? 0 : TVM_PLACE_LATER)));
  }

  void name_arguments(std::uint32_t owner, Instruction& print) {
    Function& function = module_.functions[owner];
    for (std::uint32_t which = 1; which < print.operands.size(); ++which) {
      Operand& argument = print.operands[which];
      if (!argument.is_string()) continue;
      const unsigned sources = traits_of(flow_.holder(owner, argument)) & kSources;
      if (sources != kGetsUserStack && sources != kGetsKernelStack) continue;
      module_.meanings[*print.meaning].named_arguments.emplace_back(
          sources == kGetsUserStack ? TVM_FIELD_USER_STACK : TVM_FIELD_KERNEL_STACK, which - 1);
      if (sources == kGetsKernelStack) continue;
      const Operand placed = function.new_register(true);
      function.code.push_back({TVM_INTR_S,
                               {placed, selector(TVM_INTRINSIC_place_stack), argument, number(0)},
                               print.location,
                               true});
      argument = placed;
    }
  }

  Module& module_;
  const Program& program_;
  CallGraph graph_;
  StackFlow flow_;
  std::vector<Holder> backtraces_;
  StackFlow::Edges flows_;  // But for those into keys.
  std::map<Holder, Holder> leaders_;
  std::map<Holder, unsigned> traits_;  // By a family's head.
};

}  // namespace

void place_stacks(Module& module, const Program& program) {
  if (takes_backtrace(module)) StackPlacer(module, program).run();
}

}  // namespace tapvm::ir
