// SPDX-License-Identifier: GPL-2.0-or-later
#include <utility>

#include "compiler/ir/analysis/flow.hpp"
#include "compiler/ir/optimize/passes.hpp"

namespace tapvm::ir {
namespace {

// Where control comes to rest from each position: past any labels, but never into a loop.
class Landings {
 public:
  explicit Landings(const Function& function)
      : labels_(function), landings_(function.code.size() + 1, function.size()) {}

  // Call this from the bottom up, once the instruction has its final form.
  void record(const Instruction& instruction, int position) {
    const bool passes = instruction.opcode == kRemoved ||
                        (instruction.is_label() && !labels_.heads_loop(instruction.label()));
    landings_[position] = passes ? landings_[position + 1] : position;
  }

  int after(int position) const { return landings_[position + 1]; }
  int of_jump(const Instruction& jump) const { return landings_[labels_.position(jump.label())]; }
  bool goes_forward(const Instruction& instruction) const {
    return instruction.is_jump() && !labels_.heads_loop(instruction.label());
  }

 private:
  Labels labels_;
  std::vector<int> landings_;
};

// Works from the bottom up, so whatever a jump lands on has been shortened already.
bool shorten_jump(Function& function, const Landings& landings, int position) {
  Instruction& jump = function.code[position];
  bool changed = false;
  const Instruction& first = function.code[landings.of_jump(jump)];
  if (landings.of_jump(jump) != landings.after(position) && first.opcode == TVM_JUMP &&
      landings.goes_forward(first)) {
    jump.operands.back() = first.operands.back();
    changed = true;
  }

  const int landing = landings.of_jump(jump);
  Instruction& next = function.code[position + 1];
  if (landing == landings.after(position)) {
    jump = {};
  } else if (jump.opcode == TVM_JUMP && function.code[landing].is_return()) {
    jump = function.code[landing];
  } else if (jump.is_branch() && next.opcode == TVM_JUMP &&
             landing == landings.after(position + 1)) {
    jump.opcode = negate_branch(jump.opcode);
    jump.operands.back() = next.operands.back();
    jump.location = next.location;
    next = {};
  } else {
    return changed;
  }
  return true;
}

bool shorten_jumps(Function& function, Landings& landings) {
  bool changed = false;
  for (int position = function.size() - 1; position >= 0; --position) {
    if (landings.goes_forward(function.code[position])) {
      changed |= shorten_jump(function, landings, position);
    }
    landings.record(function.code[position], position);
  }
  return changed;
}

// The position of a branch that a move of a constant leads straight to, and decides; or kNever.
int decided_branch(const Function& function, const Landings& landings, int position) {
  const Instruction& move = function.code[position];
  if (move.opcode != TVM_MOVE || !move.operands[1].is_number()) return kNever;
  const Instruction& next = function.code[position + 1];
  const bool jumps = next.opcode == TVM_JUMP && landings.goes_forward(next);
  if (!jumps && !next.is_label()) return kNever;
  const int landing = jumps ? landings.of_jump(next) : landings.after(position);
  const Instruction& test = function.code[landing];
  const bool decided = test.is_branch() && landings.goes_forward(test) &&
                       test.operands[0] == move.result() && test.operands[1].is_number();
  return decided ? landing : kNever;
}

// An inlined `return 1` that the caller tests goes straight to the caller's chosen arm.
bool skip_decided_branches(Function& function, const Landings& landings) {
  std::vector<Instruction> inserted;  // By position: what comes after it.
  for (int position = 0; position < function.size(); ++position) {
    const int landing = decided_branch(function, landings, position);
    if (landing == kNever) continue;
    inserted.resize(function.code.size());
    const Instruction& test = function.code[landing];
    if (!inserted[landing].is_label()) inserted[landing] = make_label(function.new_label());
    const bool taken = branch_taken(test.opcode, function.code[position].operands[1].value,
                                    test.operands[1].value);
    inserted[position] = make_jump(taken ? test.label() : inserted[landing].label());
  }
  if (inserted.empty()) return false;

  std::vector<Instruction> old = std::exchange(function.code, {});
  for (std::size_t position = 0; position < old.size(); ++position) {
    function.code.push_back(std::move(old[position]));
    if (inserted[position].opcode != kRemoved)
      function.code.push_back(std::move(inserted[position]));
  }
  return true;
}

}  // namespace

bool thread_jumps(Function& function) {
  Landings landings(function);
  bool changed = shorten_jumps(function, landings);
  changed |= skip_decided_branches(function, landings);
  if (changed) remove_unreachable(function);
  return changed;
}

}  // namespace tapvm::ir
