// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/ir/analysis/definitions.hpp"

#include <utility>

namespace tapvm::ir {

Definitions::Definitions(const Function& function)
    : function_(function),
      reachability_(function),
      loops_(function),
      registers_(function.register_count),
      following_write_(function.code.size(), kNever) {
  for (int position = function.size() - 1; position >= 0; --position) {
    const Instruction& instruction = function.code[position];
    if (!instruction.has_result()) continue;
    following_write_[position] =
        std::exchange(registers_[instruction.result().id()].next_write, position);
  }
}

bool Definitions::arrive(int position) {
  const Instruction& instruction = function_.code[position];
  position_ = position;
  result_ = instruction.has_result() ? instruction.result() : Operand{};
  loops_.advance(instruction, position);
  if (instruction.is_label()) {
    const int first_edge = reachability_.first_edge(instruction.label());
    while (!certain_writes_.empty() && certain_writes_.back() >= first_edge) {
      registers_[function_.code[certain_writes_.back()].result().id()].certain = false;
      certain_writes_.pop_back();
    }
  }
  reached_ = reachability_.arrive(instruction);
  return reached_;
}

void Definitions::leave() {
  const Instruction& instruction = function_.code[position_];
  if (result_.is_register()) registers_[result_.id()].next_write = following_write_[position_];
  if (!reached_) return;
  reachability_.leave(instruction, position_);
  if (!instruction.has_result()) return;
  registers_[result_.id()].last_write = position_;
  registers_[result_.id()].certain = true;
  certain_writes_.push_back(position_);
}

bool Definitions::unchanged_since(Operand value, int position) const {
  if (!value.is_register()) return true;
  const Register& state = registers_[value.id()];
  return state.last_write <= position && state.next_write > loops_.end_of_loop_since(position);
}

const Instruction* Definitions::source(Operand value) const {
  if (!value.is_register()) return nullptr;
  const Register& state = registers_[value.id()];
  if (!state.certain || !unchanged_since(value, state.last_write)) return nullptr;
  return &function_.code[state.last_write];
}

const Instruction* Definitions::current_source(Operand value) const {
  const Instruction* instruction = source(value);
  if (instruction == nullptr) return nullptr;
  for (const Operand input : instruction->inputs()) {
    if (input == value || !unchanged_since(input, registers_[value.id()].last_write))
      return nullptr;
  }
  return instruction;
}

}  // namespace tapvm::ir
