// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/ir/optimize/inline.hpp"

#include <algorithm>
#include <utility>

namespace tapvm::ir {

void append_inlined(Function& caller, const Instruction& call, const Function& callee,
                    const SourceManager& sources) {
  const std::uint32_t first_register = caller.register_count;
  const Label first_label = caller.label_count;
  caller.register_count += callee.register_count;
  caller.label_count += callee.label_count;
  const Label done = caller.new_label();
  const auto renamed = [&](Operand operand) {
    if (operand.is_register()) operand.value += first_register;
    return operand;
  };

  const std::span<const Operand> arguments = call.inputs().subspan(1);
  for (std::size_t which = 0; which < arguments.size(); ++which) {
    caller.code.push_back(make_move(renamed(callee.parameters[which]), arguments[which]));
  }
  for (Instruction copy : callee.code) {
    for (Operand& operand : copy.operands) operand = renamed(operand);
    if (copy.is_return()) {
      if (call.has_result()) append_final_move(caller.code, call.result(), copy.operands[0]);
      caller.code.push_back(make_jump(done));
      continue;
    }
    if (copy.is_label() || copy.is_jump()) copy.operands.back().value += first_label;
    if (copy.raises) copy.guard = copy.guard == kNoLabel ? call.guard : copy.guard + first_label;
    if (!copy.location.known() || sources.in_library(copy.location)) {
      copy.location = call.location;
    } else {
      copy.inlined_at.push_back(call.location);
    }
    copy.inlined_at.insert(copy.inlined_at.end(), call.inlined_at.begin(), call.inlined_at.end());
    copy.inlined_at.resize(std::min<std::size_t>(copy.inlined_at.size(), TVM_TRACE_DEPTH));
    caller.code.push_back(std::move(copy));
  }
  // The last return needs no jump.
  if (callee.code.back().is_return()) caller.code.pop_back();
  caller.code.push_back(make_label(done));
}

}  // namespace tapvm::ir
