// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/ir/analysis/flow.hpp"

#include <algorithm>

namespace tapvm::ir {

bool Reachability::arrive(const Instruction& instruction) {
  if (instruction.is_label() && first_edge_[instruction.label()] != kNever) reached_ = true;
  return reached_;
}

void Reachability::leave(const Instruction& instruction, int position) {
  const Label target = instruction.is_jump() ? instruction.label() : instruction.guard;
  if (target != kNoLabel) first_edge_[target] = std::min(first_edge_[target], position);
  if (instruction.stops()) reached_ = false;
}

void remove_unreachable(Function& function) {
  Reachability reachability(function);
  for (int position = 0; position < function.size(); ++position) {
    Instruction& instruction = function.code[position];
    if (reachability.arrive(instruction)) {
      reachability.leave(instruction, position);
    } else {
      instruction = {};
    }
  }
  tidy(function);
}

Labels::Labels(const Function& function)
    : positions_(function.label_count, kNever), loop_ends_(function.label_count, kEntry) {
  for (int position = 0; position < function.size(); ++position) {
    const Instruction& instruction = function.code[position];
    if (instruction.is_label()) {
      positions_[instruction.label()] = position;
    } else if (instruction.is_jump() && positions_[instruction.label()] != kNever) {
      loop_ends_[instruction.label()] = position;
      any_loops_ = true;
    }
  }
}

void OpenLoops::advance(const Instruction& instruction, int position) {
  while (!heads_.empty() && labels_.loop_end(heads_.back()) < position) heads_.pop_back();
  if (instruction.is_label() && labels_.heads_loop(instruction.label())) {
    heads_.push_back(instruction.label());
  }
}

int OpenLoops::end_of_loop_since(int position) const {
  const auto loop = std::partition_point(
      heads_.begin(), heads_.end(), [&](Label head) { return labels_.position(head) <= position; });
  return loop == heads_.end() ? kEntry : labels_.loop_end(*loop);
}

Label OpenLoops::second_innermost() const {
  return heads_.size() < 2 ? kNoLabel : heads_[heads_.size() - 2];
}

}  // namespace tapvm::ir
