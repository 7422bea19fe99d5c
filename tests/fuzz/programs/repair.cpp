// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/fuzz/programs/repair.hpp"

#include <cstring>

#include "tests/fuzz/programs/constants.hpp"
#include "tests/fuzz/programs/inventor.hpp"

namespace tapvm::fuzz {
namespace {

constexpr int kMostRepairs = 12;

void add_needs(tvm_function& to, const tvm_function& more) {
  to.read_locks |= more.read_locks;
  to.write_locks |= more.write_locks;
  to.context |= more.context;
  to.entry_ints = std::max(to.entry_ints, more.entry_ints);
  to.entry_strings = std::max(to.entry_strings, more.entry_strings);
}

tvm_function needs_of(const Draft& draft, const Step& step) {
  tvm_function needs{};
  for (size_t i = 0; i < step.operands.size(); i++) {
    if (step.operands[i].kind != TVM_OPERAND_INDEX) continue;
    const auto index = static_cast<uint32_t>(step.operands[i].value);
    const char letter = letter_of(step, i);
    if (letter == 'F') return draft.functions[index].declared;
    if (letter == 'N') needs.context = tvm_intrinsics[index].context;
    if (letter == 'e' || letter == 'f') {
      needs.context = TVM_CONTEXT_ENTRY;
      (letter == 'e' ? needs.entry_ints : needs.entry_strings) = index + 1;
    }
    if (tvm_is_global_operand(letter)) {
      const tvm_lock_set locks =
          tvm_access_needs(tvm_opcodes[step.opcode].flags, draft.globals[index].lock);
      needs.read_locks = locks.reads;
      needs.write_locks = locks.writes;
    }
  }
  return needs;
}

void declare_needs(Draft& draft) {
  for (Function& function : draft.functions) {
    tvm_function& declared = function.declared;
    declared.read_locks = declared.write_locks = declared.context = 0;
    declared.entry_ints = declared.entry_strings = 0;
  }
  for (bool changed = true; changed;) {
    changed = false;
    for (Function& function : draft.functions) {
      const tvm_function before = function.declared;
      for (const Step& step : function.steps) add_needs(function.declared, needs_of(draft, step));
      changed |= std::memcmp(&before, &function.declared, sizeof before) != 0;
    }
  }
}

void move_unsuited_sites(Draft& draft, Random& random) {
  for (tvm_site& site : draft.sites) {
    uint32_t needed = draft.functions[site.handler].declared.context;
    if (site.entry_handler != 0) needed |= draft.functions[site.entry_handler - 1].declared.context;
    if ((needed & ~tvm_probe_kinds[site.kind].context) != 0) {
      site = random_site(draft, random, site.handler, needed);
    }
  }
}

void initialize(Draft& draft, Function& function, const tvm_operand& operand, Random& random) {
  if (operand.kind == TVM_OPERAND_INT_REGISTER) {
    function.insert(0, {TVM_MOVE, {operand, test::num(random_integer(random))}});
  } else if (operand.kind == TVM_OPERAND_STRING_REGISTER) {
    const tvm_operand text{random.below(draft.strings.size()), TVM_OPERAND_STRING};
    function.insert(0, {TVM_MOVE_S, {operand, text}});
  }
}

void repair_instruction(Draft& draft, const tvm_refusal& refusal, Random& random) {
  size_t index = 0;
  size_t at = refusal.instruction;
  for (; at >= draft.functions[index].steps.size(); index++) {
    at -= draft.functions[index].steps.size();
  }
  Function& function = draft.functions[index];
  const Step step = function.steps[at];
  if (refusal.rule == TVM_RULE_UNLOCKED) {
    function.insert(0, {TVM_LOCK});
  } else if (refusal.rule == TVM_RULE_UNDEFINED) {
    for (size_t i = 0; i < step.operands.size(); i++) {
      const char letter = letter_of(step, i);
      if (letter != 'D' && letter != 'T') initialize(draft, function, step.operands[i], random);
    }
  } else {
    // This can add a function, and so move the others.
    Step other = Inventor(draft, index, random).step(step.opcode);
    draft.functions[index].steps[at] = std::move(other);
  }
}

bool repair(Draft& draft, const tvm_refusal& refusal, Random& random) {
  if (refusal.instruction != TVM_NOWHERE) {
    repair_instruction(draft, refusal, random);
  } else if (refusal.rule == TVM_RULE_SITE_CONTEXT) {
    move_unsuited_sites(draft, random);
  } else if (refusal.rule == TVM_RULE_SITE_LOCKS) {
    for (tvm_global& global : draft.globals) {
      if (global.lock == TVM_LOCK_NONE) global.lock = 1;
    }
  } else {
    return false;
  }
  return true;
}

}  // namespace

test::Bytes repaired(Draft draft, Random& random) {
  for (int repairs = 0;; repairs++) {
    declare_needs(draft);
    test::Bytes file = draft.file();
    const test::Image image(file);
    if (image.accepted() || repairs == kMostRepairs || !repair(draft, image.refusal(), random)) {
      return file;
    }
  }
}

}  // namespace tapvm::fuzz
