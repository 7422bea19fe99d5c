// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/stacks/thumb_code.hpp"

#include <algorithm>
#include <bit>
#include <deque>
#include <optional>

#include "compiler/target/stacks/cursor.hpp"

namespace tapvm::target {
namespace {

/// What an instruction does to the flow and the stack. Sizes and distances are in bytes.
struct ThumbStep {
  std::size_t size = 2;
  bool calls = false;
  bool goes_on = true;
  std::optional<std::int64_t> jump;  ///< From the program counter, which is 4 ahead.
  std::optional<int> pushes = 0;     ///< Nothing if the stack moves by an unknown amount.
  int makes_conditional = 0;         ///< How many of the instructions that follow.
};

std::int64_t thumb_distance(unsigned field, unsigned bits) {
  return 2 * static_cast<std::int64_t>(Cursor::extended(field, bits));
}

ThumbStep narrow_thumb_step(unsigned half) {
  ThumbStep step;
  const unsigned high_target = (half >> 4 & 8) | (half & 7);
  if ((half & 0xf600) == 0xb400) {  // push, pop
    step.pushes = ((half & 0x800) != 0 ? -4 : 4) * std::popcount(half & 0x1ff);
    step.goes_on = (half & 0x900) != 0x900;
  } else if ((half & 0xff00) == 0xb000) {  // add sp, sub sp
    step.pushes = ((half & 0x80) != 0 ? 4 : -4) * static_cast<int>(half & 0x7f);
  } else if ((half & 0xff00) == 0x4700) {  // bx, blx
    step.calls = step.goes_on = (half & 0x80) != 0;
  } else if ((half & 0xfd00) == 0x4400) {  // add, mov
    if (high_target == kArmSp) step.pushes.reset();
    step.goes_on = high_target != kArmPc;
  } else if ((half & 0xf500) == 0xb100) {  // cbz, cbnz
    step.jump = (half >> 3 & 0x40) | (half >> 2 & 0x3e);
  } else if ((half & 0xff00) == 0xbf00 && (half & 15) != 0) {  // it
    step.makes_conditional = 4 - std::countr_zero(half);
  } else if ((half & 0xfe00) == 0xde00) {  // udf, svc
    step.goes_on = (half & 0x100) != 0;
  } else if ((half & 0xf000) == 0xd000) {  // b<c>
    step.jump = thumb_distance(half & 0xff, 8);
  } else if ((half & 0xf800) == 0xe000) {  // b
    step.jump = thumb_distance(half & 0x7ff, 11);
    step.goes_on = false;
  }
  return step;
}

void add_wide_thumb_branch(unsigned first, unsigned second, ThumbStep& step) {
  const unsigned sign = first >> 10 & 1;
  const unsigned j1 = second >> 13 & 1;
  const unsigned j2 = second >> 11 & 1;
  const unsigned low = second & 0x7ff;
  if ((second & 0x4000) != 0) {  // bl, blx
    step.calls = true;
  } else if ((second & 0x1000) != 0) {  // b.w
    const unsigned top = sign << 2 | (j1 ^ sign ^ 1) << 1 | (j2 ^ sign ^ 1);
    step.jump = thumb_distance(top << 21 | (first & 0x3ff) << 11 | low, 24);
    step.goes_on = false;
  } else if ((first & 0x380) != 0x380) {  // b<c>.w
    step.jump = thumb_distance((sign << 2 | j2 << 1 | j1) << 17 | (first & 0x3f) << 11 | low, 20);
  }
}

/// For arithmetic whose result goes to the stack pointer.
std::optional<int> wide_thumb_adjustment(unsigned first, unsigned second) {
  unsigned amount = (first << 1 & 0x800) | (second >> 4 & 0x700) | (second & 0xff);
  const unsigned form = first & 0xfbff;
  if (form == 0xf10d || form == 0xf1ad) {  // add.w, sub.w
    if (amount >= 0x400) {
      amount = std::rotr(0x80 | (amount & 0x7f), static_cast<int>(amount >> 7));
    } else if (amount >= 0x100) {
      return std::nullopt;
    }
  } else if (form != 0xf20d && form != 0xf2ad) {  // addw, subw
    return std::nullopt;
  }
  return static_cast<int>((first & 0xa0) != 0 ? amount : -amount);
}

ThumbStep wide_thumb_step(unsigned first, unsigned second) {
  ThumbStep step;
  step.size = 4;
  const int word_down = (first & 0x80) != 0 ? -4 : 4;
  if ((first & 0xf800) == 0xf000 && (second & 0x8000) != 0) {
    add_wide_thumb_branch(first, second, step);
  } else if ((first & 0xfff0) == 0xe8d0 && (second & 0xffe0) == 0xf000) {  // tbb, tbh
    step.goes_on = false;
  } else if ((first & 0xfe40) == 0xe800) {  // ldm, stm
    if ((first & 0x2f) == 0x2d) step.pushes = word_down * std::popcount(second);
    step.goes_on = (second & 0x8000) == 0;
  } else if ((first & 0xfa2f) == 0xe82d) {  // ldrd, strd, vpush and vpop that move sp
    step.pushes = word_down * static_cast<int>(second & 0xff);
  } else if ((first & 0xfe00) == 0xf800) {  // ldr, str
    if ((first & 0x8f) == 0x0d && (second & 0x900) == 0x900) {
      step.pushes = ((second & 0x200) != 0 ? -1 : 1) * static_cast<int>(second & 0xff);
    }
    const bool loads_word = (first & 0x70) == 0x50;
    if (loads_word && second >> 12 == kArmSp) step.pushes.reset();
    step.goes_on = !loads_word || second >> 12 != kArmPc;
  } else if (((first & 0xf800) == 0xf000 || (first & 0xfe00) == 0xea00) &&
             (second >> 8 & 15) == kArmSp) {
    step.pushes = wide_thumb_adjustment(first, second);
  }
  return step;
}

ThumbStep thumb_step_at(std::string_view code, std::size_t at) {
  Cursor in(code.substr(at));
  const auto first = static_cast<unsigned>(in.fixed(2));
  return first < 0xe800 ? narrow_thumb_step(first)
                        : wide_thumb_step(first, static_cast<unsigned>(in.fixed(2)));
}

struct ThumbPlace {
  bool is_reached = false;
  std::optional<std::int64_t> depth;
};

/// How deep the stack is before each halfword that starts an instruction.
std::vector<ThumbPlace> thumb_depths(std::string_view code) {
  struct Way {
    std::size_t at;
    std::optional<std::int64_t> depth;
    int conditional;
  };
  std::vector<ThumbPlace> places(code.size() / 2);
  for (std::deque<Way> pending{{0, 0, 0}}; !pending.empty();) {
    const Way way = pending.front();
    pending.pop_front();
    if (way.at / 2 >= places.size() || places[way.at / 2].is_reached) continue;
    places[way.at / 2] = {true, way.depth};
    const ThumbStep step = thumb_step_at(code, way.at);
    if (step.jump) {
      pending.push_front({static_cast<std::size_t>(way.at + 4 + *step.jump), way.depth, 0});
    }
    if (!step.goes_on && way.conditional == 0) continue;
    Way next{way.at + step.size, way.depth, std::max(step.makes_conditional, way.conditional - 1)};
    if (step.goes_on && step.pushes != 0) {
      const bool is_known = way.depth && step.pushes && way.conditional == 0;
      next.depth = is_known ? std::optional(*way.depth + *step.pushes) : std::nullopt;
    }
    // A call may never return, so any other way to the next instruction is believed first.
    pending.insert(step.calls ? pending.end() : pending.begin(), next);
  }
  // What runs off the end follows a call that never returns, and is the next function's.
  for (std::size_t end = places.size(), index = end; index-- > 0 && end - index <= 2;) {
    if (!places[index].is_reached) continue;
    const ThumbStep step = thumb_step_at(code, 2 * index);
    if (step.calls || !step.goes_on || index + step.size / 2 != end) break;
    places[end = index] = {};
  }
  return places;
}

}  // namespace

void follow_thumb_code(std::string_view code, Address start, const UnwindRule& at_calls,
                       UnwindRules& rules) {
  const std::vector<ThumbPlace> places = thumb_depths(code);
  for (std::size_t index = 0; index < places.size();) {
    const ThumbPlace& place = places[index];
    // Code that only a table or an exception leads to is searched for calls.
    const ThumbStep step = thumb_step_at(code, 2 * index);
    const bool ends_early = index + 1 < places.size() && places[index + 1].is_reached;
    const std::size_t size = (place.is_reached || step.calls) && !ends_early ? step.size : 2;
    const Address begin = start + 2 * index;
    if (step.calls || (at_calls.frame.base == kArmSp && place.depth == at_calls.frame.offset)) {
      rules.add(begin, begin + size, at_calls);
    } else if (place.depth == 0) {
      rules.add(begin, begin + size, kArmLeafRule);
    }
    index += size / 2;
  }
}

}  // namespace tapvm::target
