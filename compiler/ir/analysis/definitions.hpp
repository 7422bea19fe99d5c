// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

#include "compiler/ir/analysis/flow.hpp"

namespace tapvm::ir {

// Tells a sweep from the top of a function which instruction gave a register its value.
//
// That is the last one to write it, provided that nothing has jumped over that instruction to here,
// and that no loop which began since writes the register again further down.
class Definitions {
 public:
  explicit Definitions(const Function& function);

  // Call the two for every position, in order. In between, the instruction may be changed or
  // removed, but must not get another result. arrive() says whether it can run.
  bool arrive(int position);
  void leave();

  // The instruction whose result `value` holds, on every path to here; or null.
  const Instruction* source(Operand value) const;
  // The same, if its inputs too still hold what they held then.
  const Instruction* current_source(Operand value) const;

 private:
  struct Register {
    int last_write = kEntry;
    int next_write = kNever;
    bool certain = false;  // Whether every path to here passes the last write.
  };

  bool unchanged_since(Operand value, int position) const;

  const Function& function_;
  Reachability reachability_;
  OpenLoops loops_;
  std::vector<Register> registers_;
  std::vector<int> following_write_;  // By position: the next write of the same register.
  std::vector<int> certain_writes_;   // In rising order.
  int position_ = kEntry;
  bool reached_ = true;
  Operand result_;  // Of the instruction as it arrived.
};

}  // namespace tapvm::ir
