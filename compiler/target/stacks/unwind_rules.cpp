// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/stacks/unwind_rules.hpp"

#include <algorithm>

namespace tapvm::target {

std::string UnwindRules::encode(const UnwindRule& rule) const {
  std::string steps;
  const auto step = [&](unsigned target, const Recovery& recovery) {
    append_word(steps, target | unsigned{recovery.base} << 8 | unsigned{recovery.how} << 16);
    append_word(steps, static_cast<std::uint32_t>(recovery.offset));
  };
  std::uint32_t flags =
      (rule.is_signal ? TVM_UNWIND_SIGNAL : 0) | (rule.is_only_for_calls ? TVM_UNWIND_IN_CALLS : 0);
  const Recovery& returning = rule.registers[rule.return_register];
  if (returning.how == Recovery::kLost) {
    flags = TVM_UNWIND_OUTERMOST;
  } else {
    step(TVM_UNWIND_FRAME, rule.frame);
    step(TVM_UNWIND_PC, returning.how == Recovery::kUnchanged
                            ? Recovery{Recovery::kIs, rule.return_register}
                            : returning);
    for (unsigned number = 0; number < rule.registers.size(); ++number) {
      if (number == rule.return_register) {
        // The call overwrote it. Keeping it would have a leaf's rule repeat one frame for ever.
        step(number, {Recovery::kLost});
      } else if (rule.registers[number].how != Recovery::kUnchanged) {
        step(number, rule.registers[number]);
      } else if (number == stack_pointer_) {
        step(number, {Recovery::kIs});
      }
    }
  }
  std::string words;
  append_word(words, flags | static_cast<std::uint32_t>(steps.size() / 8));
  return words.append(steps);
}

void UnwindRules::add(Address begin, Address end, const UnwindRule& rule) {
  if (begin >= end || rule.frame.how == Recovery::kLost) return;
  const auto [known, is_new] = numbers_.try_emplace(encode(rule), words_.size() / 4);
  if (is_new) words_ += known->first;
  if (!layer_.empty() && layer_.back().end == begin && layer_.back().rule == known->second) {
    layer_.back().end = end;
  } else {
    layer_.push_back({begin, end, known->second});
  }
}

void UnwindRules::end_layer() {
  std::sort(layer_.begin(), layer_.end(),
            [](const Span& left, const Span& right) { return left.begin < right.begin; });
  std::vector<Span> merged;
  auto earlier = spans_.begin();
  for (Span span : layer_) {
    while (true) {
      if (!merged.empty()) span.begin = std::max(span.begin, merged.back().end);
      if (span.begin >= span.end) break;
      if (earlier != spans_.end() && earlier->begin <= span.begin) {
        merged.push_back(*earlier++);
      } else {
        const Address end = earlier == spans_.end() ? span.end : std::min(span.end, earlier->begin);
        merged.push_back({span.begin, end, span.rule});
      }
    }
  }
  merged.insert(merged.end(), earlier, spans_.end());
  spans_ = std::move(merged);
  layer_.clear();
}

}  // namespace tapvm::target
