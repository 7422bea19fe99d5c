// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/stacks/unwind_rules.hpp"

#include <endian.h>

#include <algorithm>

namespace tapvm::target {

std::string_view UnwindRules::encode(const UnwindRule& rule) {
  std::size_t count = 1;
  const auto step = [&](unsigned target, const Recovery& recovery) {
    encoded_[count++] =
        htole32(target | unsigned{recovery.base} << 8 | unsigned{recovery.how} << 16);
    encoded_[count++] = htole32(static_cast<std::uint32_t>(recovery.offset));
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
  encoded_[0] = htole32(flags | static_cast<std::uint32_t>(count / 2));
  return {reinterpret_cast<const char*>(encoded_.data()), count * sizeof encoded_[0]};
}

void UnwindRules::add(Address begin, Address end, const UnwindRule& rule) {
  if (begin >= end || rule.frame.how == Recovery::kLost) return;
  const std::string_view words = encode(rule);
  auto known = numbers_.find(words);
  if (known == numbers_.end()) {
    known = numbers_.emplace(words, words_.size() / 4).first;
    words_ += words;
  }
  if (!layer_.empty() && layer_.back().end == begin && layer_.back().rule == known->second) {
    layer_.back().end = end;
  } else {
    layer_.push_back({begin, end, known->second});
  }
}

void UnwindRules::end_layer() {
  if (layer_.empty()) return;
  if (!std::ranges::is_sorted(layer_, {}, &Span::begin))
    std::ranges::sort(layer_, {}, &Span::begin);
  std::vector<Span> merged;
  merged.reserve(spans_.size() + layer_.size());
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
  layer_ = std::vector<Span>();
}

}  // namespace tapvm::target
