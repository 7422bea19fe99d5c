// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/ir/analysis/effects.hpp"

#include "compiler/ir/analysis/flow.hpp"

namespace tapvm::ir {
namespace {

Basis basis_of_intrinsic(std::uint32_t intrinsic) {
  switch (intrinsic) {
    case TVM_INTRINSIC_strlen:
    case TVM_INTRINSIC_substr:
    case TVM_INTRINSIC_byte_at:
    case TVM_INTRINSIC_strpos:
    case TVM_INTRINSIC_strtol:
    case TVM_INTRINSIC_replace:
    case TVM_INTRINSIC_escape:
    case TVM_INTRINSIC_name_of:
    case TVM_INTRINSIC_value_of:
    case TVM_INTRINSIC_flag_names:
    case TVM_INTRINSIC_word_size:
    case TVM_INTRINSIC_page_size:
    case TVM_INTRINSIC_loader_pid:
      return Basis::kInputs;
    case TVM_INTRINSIC_target:
    case TVM_INTRINSIC_pid:
    case TVM_INTRINSIC_tid:
    case TVM_INTRINSIC_uid:
    case TVM_INTRINSIC_euid:
    case TVM_INTRINSIC_gid:
    case TVM_INTRINSIC_egid:
    case TVM_INTRINSIC_execname:
    case TVM_INTRINSIC_task:
    case TVM_INTRINSIC_user_word_size:
    case TVM_INTRINSIC_probe_point:
    case TVM_INTRINSIC_probe_name:
    case TVM_INTRINSIC_probe_function:
    case TVM_INTRINSIC_probe_module:
    case TVM_INTRINSIC_probe_kind:
    case TVM_INTRINSIC_probe_address:
    case TVM_INTRINSIC_site_address:
    case TVM_INTRINSIC_at_syscall:
    case TVM_INTRINSIC_user_mode:
    case TVM_INTRINSIC_has_registers:
    case TVM_INTRINSIC_has_arguments:
    case TVM_INTRINSIC_probe_register:
    case TVM_INTRINSIC_any_register:
    case TVM_INTRINSIC_float_word:
    case TVM_INTRINSIC_event_word:
    case TVM_INTRINSIC_any_event_word:
      return Basis::kHit;
    case TVM_INTRINSIC_cpu:  // A begin handler may move to another.
    case TVM_INTRINSIC_ppid:
    case TVM_INTRINSIC_pexecname:
    case TVM_INTRINSIC_read_kernel:
    case TVM_INTRINSIC_read_user:
    case TVM_INTRINSIC_kernel_string:
    case TVM_INTRINSIC_user_string:
    case TVM_INTRINSIC_quote_memory:
    case TVM_INTRINSIC_wide_string:
    case TVM_INTRINSIC_find_task:
    case TVM_INTRINSIC_is_target:
    case TVM_INTRINSIC_symbol:
    case TVM_INTRINSIC_unread:  // These two stand for a read, and may move as one does.
    case TVM_INTRINSIC_unread_text:
      return Basis::kMemory;
    default:
      return Basis::kMoment;
  }
}

bool is_control(const Instruction& instruction) {
  return instruction.is_label() || instruction.is_jump() || instruction.is_return();
}

}  // namespace

Basis basis_of(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  if (instruction.is_intrinsic()) return basis_of_intrinsic(instruction.subject());
  if (!instruction.has_result()) return Basis::kMoment;
  if (instruction.uses_global() || opcode == TVM_ELOAD || opcode == TVM_ELOAD_S) {
    return Basis::kState;
  }
  // A format can fail only by reading memory.
  if (opcode == TVM_FORMAT) return instruction.raises ? Basis::kMemory : Basis::kInputs;
  return opcode >= TVM_MOVE && opcode <= TVM_COMPARE ? Basis::kInputs : Basis::kMoment;
}

Effects EffectTable::of(const Instruction& instruction) const {
  if (instruction.is_call()) return of_function_[instruction.subject()];
  const Opcode opcode = instruction.opcode;
  const bool escapes = instruction.raises && instruction.guard == kNoLabel;
  return {
      .is_bound = escapes || (!is_control(instruction) && basis_of(instruction) >= Basis::kState),
      .changes_state = (describe(opcode).flags & (TVM_OP_WRITES | TVM_OP_ADDS)) != 0 ||
                       opcode == TVM_ESTORE || opcode == TVM_ESTORE_S,
      .changes_machine = instruction.is_intrinsic() &&
                         (tvm_intrinsics[instruction.subject()].flags & TVM_FX_GURU) != 0};
}

Effects EffectTable::of(const Function& function) const {
  Effects all{Labels(function).any_loops(), false, false};
  for (const Instruction& instruction : function.code) {
    const Effects own = of(instruction);
    all.is_bound |= own.is_bound;
    all.changes_state |= own.changes_state;
    all.changes_machine |= own.changes_machine;
  }
  return all;
}

}  // namespace tapvm::ir
