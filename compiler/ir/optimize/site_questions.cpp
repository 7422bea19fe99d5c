// SPDX-License-Identifier: GPL-2.0-or-later
// The tapset's int_arg() and its kin serve every kind of probe by asking where they are.
#include <algorithm>
#include <optional>
#include <string>

#include "compiler/ir/optimize/fold.hpp"
#include "compiler/ir/optimize/passes.hpp"
#include "compiler/sema/model/program.hpp"

namespace tapvm::ir {
namespace {

constexpr std::size_t kMostSitesCompared = 16;

std::optional<bool> answer(std::uint32_t intrinsic, tvm_probe_kind kind) {
  if (intrinsic == TVM_INTRINSIC_at_syscall) {
    return kind == TVM_PROBE_SYSCALL || kind == TVM_PROBE_SYSRETURN;
  }
  if (kind == TVM_PROBE_KPROBE || kind == TVM_PROBE_KRETPROBE) return false;
  return std::nullopt;
}

// The forms that need a context have quick ways in the engines, since they need not ask for it.
bool use_known_context(Instruction& instruction, tvm_probe_kind kind) {
  const std::uint32_t general = instruction.subject();
  if (general != TVM_INTRINSIC_any_register && general != TVM_INTRINSIC_any_event_word) {
    return false;
  }
  const tvm_intrinsic special = general == TVM_INTRINSIC_any_register ? TVM_INTRINSIC_probe_register
                                                                      : TVM_INTRINSIC_event_word;
  if ((tvm_intrinsics[special].context & ~tvm_probe_kinds[kind].context) != 0) return false;
  instruction.inputs().front() = selector(special);
  return true;
}

bool trust_system_call_word(Instruction& instruction, tvm_probe_kind kind, bool is_entry) {
  if (instruction.subject() != TVM_INTRINSIC_event_word || !instruction.raises ||
      answer(TVM_INTRINSIC_at_syscall, kind) != true) {
    return false;
  }
  const Operand word = instruction.inputs()[1];
  const bool has_result = kind == TVM_PROBE_SYSRETURN && !is_entry;
  const int words = has_result ? TVM_SYSCALL_WORDS : TVM_SYSCALL_RESULT;
  if (!word.is_number() || word.value < 0 || word.value >= words) return false;
  instruction.raises = false;
  instruction.guard = kNoLabel;
  return true;
}

// A longer name might be cut, which has to be counted at each hit.
bool name_the_function(Instruction& instruction, const Handler& handler, StringPool& strings) {
  if (instruction.subject() != TVM_INTRINSIC_probe_function) return false;
  const std::string& name = handler.sites.front().function;
  const auto is_same = [&](const Site& site) { return site.function == name; };
  if (name.size() >= kLeastStringSize || handler.sites.size() > kMostSitesCompared ||
      !std::ranges::all_of(handler.sites, is_same)) {
    return false;
  }
  instruction = make_move(instruction.result(), strings.constant(name));
  return true;
}

}  // namespace

bool asks_about_site(const Instruction& instruction) {
  return instruction.is_intrinsic() && (instruction.subject() == TVM_INTRINSIC_at_syscall ||
                                        instruction.subject() == TVM_INTRINSIC_probe_kind ||
                                        instruction.subject() == TVM_INTRINSIC_user_mode);
}

void answer_for_kind(Function& function, tvm_probe_kind kind, StringPool& strings) {
  for (Instruction& instruction : function.code) {
    if (!asks_about_site(instruction)) continue;
    if (instruction.subject() == TVM_INTRINSIC_probe_kind) {
      instruction = make_move(instruction.result(), strings.constant(tvm_probe_kinds[kind].name));
    } else if (const std::optional<bool> known = answer(instruction.subject(), kind)) {
      instruction = make_move(instruction.result(), number(*known ? 1 : 0));
    }
  }
}

bool answer_for_sites(Function& function, const Probe& probe, bool is_entry, StringPool& strings) {
  bool changed = false;
  for (Instruction& instruction : function.code) {
    if (!instruction.is_intrinsic()) continue;
    changed |= use_known_context(instruction, probe.kind);
    changed |= trust_system_call_word(instruction, probe.kind, is_entry);
    changed |= name_the_function(instruction, *probe.handler, strings);
  }
  return changed;
}

}  // namespace tapvm::ir
