// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/ir/analysis/slots.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "compiler/ir/analysis/flow.hpp"

namespace tapvm::ir {
namespace {

constexpr std::uint32_t kNone = UINT32_MAX;

struct Lifetime {
  int first = kNever;
  int last = kEntry;
  bool is_string = false;
};

// A register that is first written inside a loop is written again in each round before it is read.
// One from before the loop may be wanted by any round, so it lasts to the loop's end.
std::vector<Lifetime> find_lifetimes(const Function& function) {
  std::vector<Lifetime> lifetimes(function.register_count);
  for (const Operand parameter : function.parameters) {
    lifetimes[parameter.id()] = {kEntry, kEntry, parameter.is_string()};
  }
  OpenLoops loops(function);
  for (int position = 0; position < function.size(); ++position) {
    loops.advance(function.code[position], position);
    for (const Operand operand : function.code[position].operands) {
      if (!operand.is_register()) continue;
      Lifetime& lifetime = lifetimes[operand.id()];
      lifetime.first = std::min(lifetime.first, position);
      lifetime.last = std::max({lifetime.last, position, loops.end_of_loop_since(lifetime.first)});
      lifetime.is_string = operand.is_string();
    }
  }
  return lifetimes;
}

class Allocator {
 public:
  explicit Allocator(const Function& function)
      : lifetimes_(find_lifetimes(function)),
        first_to_end_(function.code.size() + 2, kNone),
        next_to_end_(function.register_count, kNone) {
    slots_.of_register.assign(function.register_count, kNone);
  }

  void acquire(Operand operand, int position) {
    const std::uint32_t id = operand.id();
    if (slots_.of_register[id] != kNone) return;
    std::vector<std::uint32_t>& free = free_[operand.is_string() ? 1 : 0];
    if (free.empty())
      free.push_back(operand.is_string() ? slots_.frame.strings++ : slots_.frame.ints++);
    slots_.of_register[id] = free.back();
    free.pop_back();
    const int release = std::max(lifetimes_[id].last, position + 1);
    next_to_end_[id] = std::exchange(first_to_end_[release], id);
  }

  // The slot freed last is the next to be taken, so a move from a register that ends there
  // vanishes.
  void release_ending_at(int position) {
    for (std::uint32_t id = first_to_end_[position]; id != kNone; id = next_to_end_[id]) {
      free_[lifetimes_[id].is_string ? 1 : 0].push_back(slots_.of_register[id]);
    }
  }

  Slots finish() && { return std::move(slots_); }

 private:
  std::vector<Lifetime> lifetimes_;
  std::vector<std::uint32_t> first_to_end_;  // By position: a list of registers, linked below.
  std::vector<std::uint32_t> next_to_end_;
  std::array<std::vector<std::uint32_t>, 2> free_;
  Slots slots_;
};

}  // namespace

Slots assign_slots(const Function& function) {
  Allocator allocator(function);
  for (const Operand parameter : function.parameters) allocator.acquire(parameter, kEntry);
  for (int position = 0; position < function.size(); ++position) {
    const Instruction& instruction = function.code[position];
    allocator.release_ending_at(position);
    if (instruction.has_result()) allocator.acquire(instruction.result(), position);
  }
  return std::move(allocator).finish();
}

Frame allocate_registers(Function& function) {
  const Slots slots = assign_slots(function);
  for (Instruction& instruction : function.code) {
    for (Operand& operand : instruction.operands) {
      if (operand.is_register()) operand.value = slots.of_register[operand.id()];
    }
    if (instruction.is_move() && instruction.result() == instruction.operands[1]) instruction = {};
  }
  tidy(function);
  return slots.frame;
}

}  // namespace tapvm::ir
