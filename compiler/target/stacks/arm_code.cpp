// SPDX-License-Identifier: GPL-2.0-or-later
// .ARM.exidx describes a function's frame only as it is during calls. A sample or a probe can come
// anywhere, so this follows what the function's instructions do to the stack.
#include <bit>
#include <deque>
#include <optional>

#include "compiler/target/stacks/arm_words.hpp"
#include "compiler/target/stacks/unwind_rules.hpp"

namespace tapvm::target {
namespace {

/// Distances are in bytes below the frame's address.
struct ArmStack {
  std::optional<std::uint32_t> depth = 0;
  std::array<std::uint32_t, kArmPc> saved{};  ///< 0 for a register that is not.

  bool operator==(const ArmStack&) const = default;

  void grow(std::uint32_t bytes) {
    if (depth) *depth += bytes;
  }

  void push(std::uint32_t registers) {
    for (unsigned number = kArmPc + 1; number-- > 0;) {
      if ((registers >> number & 1) == 0) continue;
      grow(4);
      if (number < kArmPc && number != kArmSp && saved[number] == 0) {
        saved[number] = depth.value_or(0);
      }
    }
  }

  void pop(std::uint32_t registers) {
    for (unsigned number = 0; number < kArmPc; ++number) {
      if ((registers >> number & 1) == 0) continue;
      if (!depth || saved[number] == depth) saved[number] = 0;
      grow(-4U);
    }
  }

  [[nodiscard]] UnwindRule rule() const {
    if (!depth) return {};
    UnwindRule result = kArmLeafRule;
    result.frame.offset = static_cast<std::int32_t>(*depth);
    for (unsigned number = 0; number < kArmPc; ++number) {
      const auto offset = static_cast<std::int32_t>(0 - saved[number]);
      if (offset != 0) result.registers[number] = {Recovery::kAt, TVM_UNWIND_FRAME, offset};
    }
    return result;
  }
};

void execute_arm(std::uint32_t word, const Recovery& frame, ArmStack& stack) {
  const auto is = [word](std::uint32_t mask, std::uint32_t bits) { return (word & mask) == bits; };
  const bool adds = is(0x0ff0f000, 0x0280d000);
  if (is(0x0fff0000, 0x092d0000)) {
    stack.push(word & 0xffff);
  } else if (is(0x0fff0000, 0x08bd0000)) {
    stack.pop(word & 0xffff);
  } else if (is(0x0fff0fff, 0x052d0004)) {
    stack.push(1U << (word >> 12 & 15));
  } else if (is(0x0fff0fff, 0x049d0004)) {
    stack.pop(1U << (word >> 12 & 15));
  } else if (is(0x0fbf0e00, 0x0d2d0a00) || is(0x0fbf0e00, 0x0cbd0a00)) {  // vpush, vpop
    stack.grow((word & 0xff) * (is(1U << 24, 0) ? -4U : 4U));
  } else if (adds || is(0x0ff0f000, 0x0240d000)) {  // sp = a register, plus or minus a number
    const std::uint32_t amount = std::rotr(word & 0xff, static_cast<int>(word >> 7 & 30));
    if (const unsigned source = word >> 16 & 15; source != kArmSp) {
      stack.depth =
          source == frame.base ? std::optional<std::uint32_t>(frame.offset) : std::nullopt;
    }
    stack.grow(adds ? 0 - amount : amount);
  } else if (arm_destination(word) == kArmSp || is(0x0c2f0000, 0x042d0000) ||
             is(0x0d0f0000, 0x040d0000) || is(0x0e2f0090, 0x002d0090) ||
             is(0x0f0f0090, 0x000d0090)) {  // Any other change, such as an access's write-back
    stack.depth.reset();
  }
}

bool is_arm_branch(std::uint32_t word) {
  return (word & 0x0f000000) == 0x0a000000;
}

bool ends_arm_flow(std::uint32_t word) {
  return word >> 28 == kArmAlways && is_arm_jump(word);
}

/// The instructions that the one at `index` can jump to. A switch has its table after the next.
std::vector<std::size_t> arm_jump_targets(std::string_view code, Address start, std::size_t index) {
  const auto word_at = [&](std::size_t at) { return tvm_word_at(&code[at * 4]); };
  const std::uint32_t word = word_at(index);
  if (is_arm_branch(word)) return {index + 2 + (static_cast<std::int32_t>(word << 8) >> 8)};
  const bool has_branches = (word & 0x0ffffff0) == 0x008ff100;   // add pc, pc, rN, lsl #2
  const bool has_addresses = (word & 0x0ffffff0) == 0x079ff100;  // ldr pc, [pc, rN, lsl #2]
  std::vector<std::size_t> targets;
  for (std::size_t at = index + 2; at < code.size() / 4; ++at) {
    if (has_branches && is_arm_branch(word_at(at))) {
      targets.push_back(at);
    } else if (has_addresses && word_at(at) - start < code.size()) {
      targets.push_back(static_cast<std::size_t>(word_at(at) - start) / 4);
    } else {
      break;
    }
  }
  return targets;
}

/// The stack before each instruction that is reached.
std::vector<std::optional<ArmStack>> arm_stacks(std::string_view code, Address start,
                                                const Recovery& frame) {
  std::vector<std::optional<ArmStack>> before(code.size() / 4);
  std::deque<std::pair<std::size_t, ArmStack>> pending(1);
  while (!pending.empty()) {
    auto [index, stack] = pending.front();
    pending.pop_front();
    if (index >= before.size() || before[index]) continue;
    before[index] = stack;
    const std::uint32_t word = tvm_word_at(&code[index * 4]);
    if (is_arm_call(word)) {
      // It may never return, so any other way to the next instruction is believed first.
      pending.emplace_back(index + 1, stack);
      continue;
    }
    for (const std::size_t target : arm_jump_targets(code, start, index)) {
      pending.emplace_front(target, stack);
    }
    if (ends_arm_flow(word)) continue;
    if (word >> 28 == kArmAlways) execute_arm(word, frame, stack);
    pending.emplace_front(index + 1, stack);
  }
  // What runs off the end follows a call that never returns, and is the next function's.
  while (!before.empty() && before.back()) {
    const std::uint32_t word = tvm_word_at(&code[(before.size() - 1) * 4]);
    if (is_arm_call(word) || ends_arm_flow(word)) break;
    before.pop_back();
  }
  return before;
}

}  // namespace

void follow_arm_code(std::string_view code, Address start, const UnwindRule& at_calls,
                     UnwindRules& rules) {
  const std::vector<std::optional<ArmStack>> before = arm_stacks(code, start, at_calls.frame);
  const auto is_call = [&](std::size_t index) {
    return is_arm_call(tvm_word_at(&code[index * 4]));
  };
  for (std::size_t first = 0, end = 1; first < before.size(); first = end++) {
    const std::optional<ArmStack>& stack = before[first];
    if (!stack) continue;
    while (end < before.size() && before[end] == stack && is_call(end) == is_call(first)) ++end;
    const bool has_only_frame_pointer =
        !stack->depth && at_calls.frame.base < kArmSp && stack->saved[at_calls.frame.base] != 0;
    rules.add(start + first * 4, start + end * 4,
              is_call(first) || has_only_frame_pointer ? at_calls : stack->rule());
  }
}

}  // namespace tapvm::target
