// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>

#include "compiler/ir/analysis/definitions.hpp"
#include "compiler/ir/analysis/effects.hpp"

namespace tapvm::ir {

// Spares an instruction the work that an earlier one has done, in a sweep from the top.
class Repeats {
 public:
  Repeats(const Function& function, const Definitions& definitions, const EffectTable& effects)
      : function_(function),
        definitions_(definitions),
        effects_(effects),
        machine_is_steady_(!effects.of(function).changes_machine) {}

  // Call this for each instruction that can run, in order. Returns whether it changed it.
  bool visit(Instruction& instruction, int position);

 private:
  using Inputs = std::span<const Operand>;

  bool reuse_result(Instruction& instruction) const;
  bool reuse_cursor(Instruction& lookup) const;
  bool store_by_adding(Instruction& store) const;
  void remember(const Instruction& instruction);

  // The register that holds what this instruction would compute now.
  std::optional<Operand> holder_of(Opcode opcode, Inputs inputs) const;
  // The cursor from which a foreach took these keys.
  std::optional<Operand> cursor_of_keys(Operand array, Inputs keys) const;
  // The instruction that gave `value`, if it would give the same now.
  const Instruction* fresh_source(Operand value) const;

  const Function& function_;
  const Definitions& definitions_;
  const EffectTable& effects_;
  bool machine_is_steady_;
  int position_ = kEntry;
  // By a hash of the opcode and inputs: where the result was last put.
  std::unordered_map<std::uint64_t, Operand> holders_;
  // Positions of the last: loop head, change to a global, change that may be to any state.
  Labels labels_{function_};
  int loop_head_ = kEntry;
  std::unordered_map<std::uint32_t, int> global_changed_;
  int state_changed_ = kEntry;
};

}  // namespace tapvm::ir
