// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// What instructions and functions depend on and change, for the passes that move or reuse code.

#include <cstdint>
#include <vector>

#include "compiler/ir/ir.hpp"

namespace tapvm::ir {

// What decides an instruction's result, besides its inputs.
enum class Basis : std::uint8_t {
  kInputs,
  kHit,     // Something that stays the same during a hit, such as the task or a register.
  kMemory,  // The traced machine's, which other CPUs may change at any time.
  kState,   // The script's own: the global that the instruction names, or an entry slot.
  kMoment,  // Anything else, such as a clock. Instructions that act are of this kind too.
};

Basis basis_of(const Instruction& instruction);

// For a whole function, these cover what it calls.
struct Effects {
  // It matters whether and when this runs: it acts, can fail or go on for ever, or reads what
  // the script can change.
  bool is_bound = true;
  bool changes_state = true;
  bool changes_machine = true;  // Only guru mode can.
};

class EffectTable {
 public:
  explicit EffectTable(const Module& module) : of_function_(module.functions.size()) {}

  // Until a function is recorded, a call of it may do anything.
  void record(std::uint32_t number, const Function& function) {
    of_function_[number] = of(function);
  }
  Effects of(const Function& function) const;
  // An error that goes to a guard counts as a jump, and so as no effect.
  Effects of(const Instruction& instruction) const;

 private:
  std::vector<Effects> of_function_;
};

}  // namespace tapvm::ir
