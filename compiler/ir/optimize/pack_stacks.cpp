// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/ir/optimize/pack_stacks.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "compiler/ir/analysis/flow.hpp"
#include "compiler/ir/analysis/stack_flow.hpp"

namespace tapvm::ir {
namespace {

class StackPacker {
 public:
  StackPacker(const StackFlow& flow, Function& function, std::uint32_t number)
      : flow_(flow), function_(function), number_(number) {}

  void run() {
    choose_text_copies();
    std::vector<Instruction> old = std::exchange(function_.code, {});
    for (const Operand parameter : function_.parameters) refresh_text_copy(parameter, {});
    for (Instruction& instruction : old) rewrite(std::move(instruction));
  }

 private:
  bool is_packed(Holder holder) const { return flow_.packed().contains(holder); }
  bool is_packed(Operand operand) const {
    return operand.is_string() && is_packed(flow_.holder(number_, operand));
  }

  // The positions of the packed operands that an instruction needs as text.
  std::vector<std::size_t> text_reads(const Instruction& instruction) const {
    const auto compares_packed = [&](Operand side) {
      return is_packed(side) || flow_.holder(number_, side).kind == Holder::Kind::kEmpty;
    };
    if (instruction.opcode == TVM_COMPARE &&
        std::ranges::all_of(instruction.inputs(), compares_packed)) {
      return {};
    }
    std::vector<std::size_t> reads;
    for (std::size_t which = instruction.has_result() ? 1 : 0; which < instruction.operands.size();
         ++which) {
      if (is_packed(instruction.operands[which]) &&
          !is_packed(flow_.destination(number_, instruction, which))) {
        reads.push_back(which);
      }
    }
    return reads;
  }

  // A register that is read as text in deeper loops than it is written in is unpacked when it is
  // written, rather than in each round.
  void choose_text_copies() {
    struct Depths {
      int written = 0;
      int read = 0;
    };
    std::map<std::uint32_t, Depths> deepest;
    OpenLoops loops(function_);
    for (int position = 0; position < function_.size(); ++position) {
      const Instruction& instruction = function_.code[position];
      loops.advance(instruction, position);
      const auto deepen = [&](int& depth) { depth = std::max(depth, loops.depth()); };
      if (instruction.has_result() && is_packed(instruction.result())) {
        deepen(deepest[instruction.result().id()].written);
      }
      for (const std::size_t which : text_reads(instruction)) {
        deepen(deepest[instruction.operands[which].id()].read);
      }
    }
    for (const auto& [packed, depths] : deepest) {
      if (depths.read > depths.written) text_copies_[packed] = function_.new_register(true);
    }
  }

  void rewrite(Instruction instruction) {
    const Location location = instruction.location;
    const std::vector<std::size_t> reads = text_reads(instruction);
    if (instruction.opcode == TVM_MOVE_S && !reads.empty() &&
        !text_copies_.contains(instruction.operands[1].id())) {
      return unpack(instruction.result(), instruction.operands[1], location);
    }
    for (const std::size_t which : reads) {
      instruction.operands[which] = text_of(instruction.operands[which], location);
    }
    if (!instruction.has_result() || !instruction.result().is_string()) {
      return function_.code.push_back(std::move(instruction));
    }

    const Operand result = instruction.result();
    const std::optional<std::uint32_t> packing = packing_intrinsic(instruction);
    if (packing && is_packed(result)) instruction.operands[1] = selector(*packing);
    const bool unpacks =
        !packing && !is_packed(result) && is_packed(flow_.source(number_, instruction));
    const Operand written = unpacks ? function_.new_register(true) : result;
    instruction.operands.front() = written;
    function_.code.push_back(std::move(instruction));
    if (unpacks) unpack(result, written, location);
    refresh_text_copy(result, location);
  }

  Operand text_of(Operand packed, Location location) {
    if (const auto copy = text_copies_.find(packed.id()); copy != text_copies_.end()) {
      return copy->second;
    }
    const Operand text = function_.new_register(true);
    unpack(text, packed, location);
    return text;
  }

  void refresh_text_copy(Operand packed, Location location) {
    if (const auto copy = text_copies_.find(packed.id()); copy != text_copies_.end()) {
      unpack(copy->second, packed, location);
    }
  }

  void unpack(Operand text, Operand packed, Location location) {
    function_.code.push_back(
        {TVM_INTR_S, {text, selector(TVM_INTRINSIC_unpack_stack), packed}, location});
  }

  const StackFlow& flow_;
  Function& function_;
  std::uint32_t number_;
  std::map<std::uint32_t, Operand> text_copies_;  // By packed register.
};

}  // namespace

void pack_stacks(Module& module) {
  if (!takes_backtrace(module)) return;
  const CallGraph graph(module);
  const StackFlow flow(module, graph);
  for (const std::uint32_t function : graph.bottom_up()) {
    StackPacker(flow, module.functions[function], function).run();
  }
  for (const Holder& holder : flow.packed()) {
    if (holder.kind == Holder::Kind::kKey) module.stack_keys[holder.owner] |= 1U << holder.index;
  }
}

}  // namespace tapvm::ir
