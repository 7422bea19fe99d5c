// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/ir/optimize/merge_keys.hpp"

#include <utility>

namespace tapvm::ir {

void merge_completed_keys(Function& handler, const LateArray& array) {
  std::vector<Instruction> code;
  const auto emit = [&](Opcode opcode, std::vector<Operand> operands,
                        const std::vector<Operand>& keys = {}) {
    operands.insert(operands.end(), keys.begin(), keys.end());
    code.push_back({opcode, std::move(operands), handler.location,
                    opcode == TVM_INTR_S || opcode == TVM_AADD});
  };
  const Operand global = selector(array.global);
  const Operand cursor = handler.new_register(false);
  const Operand value = handler.new_register(false);
  const Label head = handler.new_label();
  const Label changed = handler.new_label();
  const Label unchanged = handler.new_label();
  const Label done = handler.new_label();

  emit(TVM_AFIRST, {cursor, global});
  emit(TVM_JEQ, {cursor, number(0), selector(done)});
  code.push_back(make_label(head));
  std::vector<Operand> old_keys;
  for (std::uint32_t key = 0; key < array.key_is_string.size(); ++key) {
    old_keys.push_back(handler.new_register(array.key_is_string[key]));
    emit(array.key_is_string[key] ? TVM_AKEY_S : TVM_AKEY,
         {old_keys.back(), global, cursor, selector(key)});
  }
  emit(TVM_AVALUE, {value, global, cursor});
  // The entry may be about to go.
  emit(TVM_ANEXT, {cursor, global, cursor});
  std::vector<Operand> new_keys = old_keys;
  for (const auto& [key, placing] : array.placings) {
    new_keys[key] = handler.new_register(true);
    emit(TVM_INTR_S,
         {new_keys[key], selector(TVM_INTRINSIC_place_stack), old_keys[key], number(placing)});
  }
  for (const auto& [key, placing] : array.placings) {
    const Operand order = handler.new_register(false);
    emit(TVM_COMPARE, {order, old_keys[key], new_keys[key]});
    emit(TVM_JNE, {order, number(0), selector(changed)});
  }
  code.push_back(make_jump(unchanged));
  code.push_back(make_label(changed));
  emit(TVM_ADELETE, {global}, old_keys);
  emit(TVM_AADD, {global, value}, new_keys);
  code.push_back(make_label(unchanged));
  emit(TVM_JNE, {cursor, number(0), selector(head)});
  code.push_back(make_label(done));
  handler.code.insert(handler.code.begin(), code.begin(), code.end());
}

}  // namespace tapvm::ir
