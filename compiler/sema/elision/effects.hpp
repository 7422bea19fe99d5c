// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// What code does besides yielding a value.

#include <cstdint>
#include <vector>

#include "compiler/sema/model/program.hpp"

namespace tapvm {

// Faults that an operator or a read may meet are no effect: unused code goes, faults and all.
enum class Effect : std::uint8_t {
  kNone,
  kRaises,  // Calls error().
  kActs,
};

struct FunctionTraits {
  Effect effect = Effect::kNone;
  bool contextual = false;  // It, or a function that it calls, uses a probe's `$variables`.
};

// Of the node alone, without its operands. A store into a local has none.
Effect own_effect(const Expr& expr, const std::vector<FunctionTraits>& traits);

// Appends the traits of the functions that have none yet.
void extend_traits(std::vector<FunctionTraits>& traits, const std::vector<Function>& functions,
                   const SourceManager& sources);

}  // namespace tapvm
