// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/ir/ir.hpp"

#include <array>

namespace tapvm::ir {

bool Instruction::is_pure() const {
  if (!has_result() || raises || opcode == TVM_MATCH) return false;
  return !is_intrinsic() || (tvm_intrinsics[subject()].flags & TVM_FX_ACTS) == 0;
}

Instruction make_label(Label label) {
  return {kLabel, {selector(label)}};
}

Instruction make_jump(Label label, Location location) {
  return {TVM_JUMP, {selector(label)}, location};
}

Instruction make_move(Operand to, Operand from) {
  return {to.is_string() ? Opcode{TVM_MOVE_S} : Opcode{TVM_MOVE}, {to, from}};
}

static_assert(TVM_LE - TVM_EQ == TVM_JLE - TVM_JEQ, "comparisons are in the order of branches");

Instruction make_comparison(Operand result, Opcode test, Operand left, Operand right) {
  if (test > TVM_JLE) return make_comparison(result, mirror_branch(test), right, left);
  return {static_cast<Opcode>(TVM_EQ + (test - TVM_JEQ)), {result, left, right}};
}

std::optional<Opcode> test_of_comparison(Opcode opcode) {
  if (opcode < TVM_EQ || opcode > TVM_LE) return std::nullopt;
  return static_cast<Opcode>(TVM_JEQ + (opcode - TVM_EQ));
}

Opcode negate_branch(Opcode opcode) {
  constexpr std::array<Opcode, 6> kNegated{TVM_JNE, TVM_JEQ, TVM_JGE, TVM_JGT, TVM_JLE, TVM_JLT};
  return kNegated[opcode - TVM_JEQ];
}

Opcode mirror_branch(Opcode opcode) {
  constexpr std::array<Opcode, 6> kMirrored{TVM_JEQ, TVM_JNE, TVM_JGT, TVM_JGE, TVM_JLT, TVM_JLE};
  return kMirrored[opcode - TVM_JEQ];
}

bool branch_taken(Opcode opcode, std::int64_t left, std::int64_t right) {
  const std::array<bool, 6> taken{left == right, left != right,  (left < right),
                                  left <= right, (left > right), left >= right};
  return taken[opcode - TVM_JEQ];
}

void append_final_move(std::vector<Instruction>& code, Operand to, Operand from) {
  if (!code.empty() && code.back().has_result() && code.back().result() == from) {
    code.back().operands.front() = to;
  } else {
    code.push_back(make_move(to, from));
  }
}

void tidy(Function& function) {
  std::vector<char> wanted(function.label_count);
  for (const Instruction& instruction : function.code) {
    if (instruction.is_jump()) wanted[instruction.label()] = 1;
    if (instruction.guard != kNoLabel) wanted[instruction.guard] = 1;
  }
  std::erase_if(function.code, [&](const Instruction& instruction) {
    return instruction.opcode == kRemoved ||
           (instruction.is_label() && wanted[instruction.label()] == 0);
  });
}

std::uint32_t StringPool::intern(std::string_view text) {
  if (const auto found = ids_.find(text); found != ids_.end()) return found->second;
  const std::uint32_t id = size();
  ids_.emplace(strings_.emplace_back(text), id);
  return id;
}

std::uint32_t StringPool::add_apart(std::string_view text) {
  strings_.emplace_back(text);
  return size() - 1;
}

}  // namespace tapvm::ir
