// SPDX-License-Identifier: GPL-2.0-or-later
#include <algorithm>

#include "compiler/ir/analysis/flow.hpp"
#include "compiler/ir/analysis/slots.hpp"
#include "compiler/ir/optimize/passes.hpp"

namespace tapvm::ir {
namespace {

// Slots beyond these count as always wanted, which keeps the sets small in an enormous function.
constexpr std::uint32_t kTrackedSlots = 1024;
constexpr std::uint32_t kWordBits = 64;

// Which registers may yet be read, for a sweep from the bottom of a function.
// It tracks slots, of which there are far fewer than registers.
class Liveness {
 public:
  explicit Liveness(const Function& function)
      : slots_(assign_slots(function)),
        words_(2 * std::min(std::max(slots_.frame.ints, slots_.frame.strings), kTrackedSlots) /
                   kWordBits +
               1),
        here_(words_),
        at_label_(words_ * function.label_count) {}

  bool wanted(Operand value) const {
    const std::uint32_t bit = bit_of(value);
    return bit >= 2 * kTrackedSlots || (here_[bit / kWordBits] >> (bit % kWordBits) & 1U) != 0;
  }

  void step_over(const Instruction& instruction) {
    if (instruction.is_label()) {
      std::copy(here_.begin(), here_.end(), set_of(instruction.label()));
      return;
    }
    if (instruction.stops()) std::fill(here_.begin(), here_.end(), 0);
    if (instruction.is_jump()) include(here_.data(), instruction.label());
    if (instruction.has_result()) mark(instruction.result(), false);
    if (instruction.guard != kNoLabel) include(here_.data(), instruction.guard);
    for (const Operand input : instruction.inputs()) {
      if (input.is_register()) mark(input, true);
    }
  }

  void pass_down(Label outer_head, Label inner_head) { include(set_of(inner_head), outer_head); }

 private:
  std::uint32_t bit_of(Operand value) const {
    return 2 * slots_.of_register[value.id()] + (value.is_string() ? 1 : 0);
  }

  void mark(Operand value, bool live) {
    const std::uint32_t bit = bit_of(value);
    if (bit >= 2 * kTrackedSlots) return;
    const std::uint64_t mask = std::uint64_t{1} << (bit % kWordBits);
    std::uint64_t& word = here_[bit / kWordBits];
    word = live ? word | mask : word & ~mask;
  }

  std::uint64_t* set_of(Label label) { return &at_label_[words_ * label]; }

  void include(std::uint64_t* set, Label label) {
    const std::uint64_t* more = set_of(label);
    for (std::size_t word = 0; word < words_; ++word) set[word] |= more[word];
  }

  Slots slots_;
  std::size_t words_;
  std::vector<std::uint64_t> here_;
  std::vector<std::uint64_t> at_label_;
};

// What a loop's head wants is what is read going forward from it, or from an enclosing head.
// So one extra sweep does the work of iterating.
void prime_loop_heads(const Function& function, Liveness& liveness) {
  OpenLoops loops(function);
  if (!loops.labels().any_loops()) return;
  for (int position = function.size() - 1; position >= 0; --position) {
    liveness.step_over(function.code[position]);
  }
  for (int position = 0; position < function.size(); ++position) {
    const Instruction& instruction = function.code[position];
    loops.advance(instruction, position);
    const bool is_head = instruction.is_label() && loops.labels().heads_loop(instruction.label());
    if (is_head && loops.second_innermost() != kNoLabel) {
      liveness.pass_down(loops.second_innermost(), instruction.label());
    }
  }
}

}  // namespace

bool remove_dead_code(Function& function) {
  Liveness liveness(function);
  prime_loop_heads(function, liveness);
  bool changed = false;
  for (int position = function.size() - 1; position >= 0; --position) {
    Instruction& instruction = function.code[position];
    if (instruction.is_pure() && !liveness.wanted(instruction.result())) {
      instruction = {};
      changed = true;
    } else {
      liveness.step_over(instruction);
    }
  }
  if (changed) tidy(function);
  return changed;
}

}  // namespace tapvm::ir
