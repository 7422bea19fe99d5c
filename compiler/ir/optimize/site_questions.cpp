// SPDX-License-Identifier: GPL-2.0-or-later
// The tapset's int_arg() and its kin serve every kind of probe by asking where they are.
#include <optional>

#include "compiler/ir/optimize/passes.hpp"

namespace tapvm::ir {
namespace {

std::optional<bool> answer(std::uint32_t intrinsic, tvm_probe_kind kind) {
  if (intrinsic == TVM_INTRINSIC_at_syscall) {
    return kind == TVM_PROBE_SYSCALL || kind == TVM_PROBE_SYSRETURN;
  }
  if (kind == TVM_PROBE_KPROBE || kind == TVM_PROBE_KRETPROBE) return false;
  return std::nullopt;
}

}  // namespace

bool asks_about_site(const Instruction& instruction) {
  return instruction.is_intrinsic() && (instruction.subject() == TVM_INTRINSIC_at_syscall ||
                                        instruction.subject() == TVM_INTRINSIC_user_mode);
}

void answer_for_kind(Function& function, tvm_probe_kind kind) {
  for (Instruction& instruction : function.code) {
    if (!asks_about_site(instruction)) continue;
    if (const std::optional<bool> known = answer(instruction.subject(), kind)) {
      instruction = make_move(instruction.result(), number(*known ? 1 : 0));
    }
  }
}

}  // namespace tapvm::ir
