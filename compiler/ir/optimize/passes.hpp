// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The passes over one function. Most return whether they changed anything.

#include "compiler/ir/analysis/effects.hpp"
#include "compiler/ir/ir.hpp"

namespace tapvm::ir {

// Replaces inputs by the constants or registers that they are copies of, folds what that makes
// constant, reuses earlier results, and drops what can then never run.
bool propagate(Function& function, StringPool& strings, const EffectTable& effects);

// Whether an instruction asks what the kind of a site can tell, such as "is this a system call?".
bool asks_about_site(const Instruction& instruction);

// Gives those the answers that hold at every site of one kind.
void answer_for_kind(Function& function, tvm_probe_kind kind, StringPool& strings);

// Settles what holds at every site of a probe, in one of the probe's own two functions.
bool answer_for_sites(Function& function, const Probe& probe, bool is_entry, StringPool& strings);

// Sends each jump straight to where it would end up.
bool thread_jumps(Function& function);

// Drops pure instructions whose results are not read.
bool remove_dead_code(Function& function);

// Moves work that has no effect behind the tests that may make it needless.
void postpone_work(Function& function, const EffectTable& effects);

bool merge_prints(Function& function, StringPool& strings);

// In `x = a ^ (x >> 3)`, has the shift write to x, which saves a two-operand machine its moves.
void compute_in_place(Function& function);

}  // namespace tapvm::ir
