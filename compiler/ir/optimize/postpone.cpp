// SPDX-License-Identifier: GPL-2.0-or-later
// An alias sets its variables first, and the script then often leaves at once:
//   probe syscall.openat { if (pid() != target()) next; println(argstr) }
// This pass moves such work behind the test. It cuts a function into stretches that control enters
// only at the top, and leaves only at the bottom or by returning, and puts those in a new order.
#include <algorithm>
#include <span>
#include <unordered_map>
#include <utility>

#include "compiler/ir/analysis/flow.hpp"
#include "compiler/ir/optimize/passes.hpp"

namespace tapvm::ir {
namespace {

// In instructions. Each test looks at all that is waiting, so this keeps the time linear.
constexpr int kMostWaiting = 256;

struct Stretch {
  int begin = 0;
  int end = 0;
  bool is_bound = false;  // As in Effects.
  bool may_return = false;

  int size() const { return end - begin; }
};

// Where a stretch goes, as a bit: ahead of a test, into the arm behind its first branch, or on.
enum Placement : std::uint8_t { kAhead = 1, kInArm = 2, kBehind = 4 };

// The placements of the code that reads, and that writes, each register.
class Claims {
 public:
  void add(std::span<const Instruction> code, Placement placement) {
    for (const Instruction& instruction : code) {
      if (instruction.has_result()) of_[instruction.result().id()].writes |= placement;
      for (const Operand input : instruction.inputs()) {
        if (input.is_register()) of_[input.id()].reads |= placement;
      }
    }
  }

  // The placements of what must not run before this code, which came earlier.
  unsigned against(std::span<const Instruction> code) {
    unsigned found = 0;
    for (const Instruction& instruction : code) {
      if (instruction.has_result()) found |= of_[instruction.result().id()].reads;
      for (const Operand operand : instruction.operands) {
        if (operand.is_register()) found |= of_[operand.id()].writes;
      }
    }
    return found;
  }

 private:
  struct Claim {
    unsigned reads = 0;
    unsigned writes = 0;
  };

  std::unordered_map<std::uint32_t, Claim> of_;
};

class Postponement {
 public:
  Postponement(const Function& function, const EffectTable& effects)
      : function_(function),
        effects_(effects),
        labels_(function),
        leads_out_(function.code.size() + 1),
        last_mention_(function.register_count, kEntry) {
    for (int position = function.size() - 1; position >= 0; --position) {
      const Instruction& instruction = function.code[position];
      leads_out_[position] =
          instruction.opcode == TVM_RET || (instruction.is_label() && leads_out_[position + 1]);
      for (const Operand operand : instruction.operands) {
        if (!operand.is_register()) continue;
        last_mention_[operand.id()] = std::max(last_mention_[operand.id()], position);
      }
    }
  }

  // The positions of the instructions, in their new order.
  std::vector<int> run() && {
    for (int position = 0; position < function_.size();) {
      const Stretch next = stretch_at(position);
      const Instruction& first = function_.code[position];
      if (leads_out_[position] || first.is_return()) {
        place_waiting();
        place(next);
      } else if (!place_as_test(next)) {
        keep_waiting(next);
        if (waiting_size_ > kMostWaiting) place_waiting();
      }
      position = next.end;
    }
    place_waiting();
    return std::move(order_);
  }

 private:
  Stretch stretch_at(int begin) const {
    Stretch stretch{begin, begin + 1};
    for (int position = begin; position < stretch.end; ++position) {
      const Instruction& instruction = function_.code[position];
      stretch.is_bound |= effects_.of(instruction).is_bound;
      stretch.may_return |= instruction.is_return();
      int last = position;
      if (instruction.is_label() && labels_.heads_loop(instruction.label())) {
        stretch.is_bound = true;
        last = labels_.loop_end(instruction.label());
      }
      const Label target = instruction.is_jump() ? instruction.label() : instruction.guard;
      if (target != kNoLabel && leads_out_[labels_.position(target)]) {
        stretch.may_return = true;
      } else if (target != kNoLabel) {
        last = labels_.position(target);
      }
      // Nothing that catches an error of its own may come between an error and its message.
      if (reads_caught_message(last + 1)) ++last;
      stretch.end = std::max(stretch.end, last + 1);
    }
    return stretch;
  }

  bool reads_caught_message(int position) const {
    return position < function_.size() && function_.code[position].is_intrinsic() &&
           function_.code[position].subject() == TVM_INTRINSIC_caught;
  }

  // False if nothing is gained, since all that is waiting would still run on every path.
  bool place_as_test(const Stretch& test) {
    const Instruction& first = function_.code[test.begin];
    if (!test.may_return && !(test.is_bound && first.is_branch())) return false;
    const Stretch head{test.begin, first.is_branch() ? test.begin + 1 : test.end};
    const Stretch rest{head.end, test.end};
    const std::vector<Placement> placements = arrange_around(head, rest);
    if (!test.may_return && std::ranges::count(placements, kInArm) == 0) return false;

    const std::vector<Stretch> all = std::exchange(waiting_, {});
    waiting_size_ = 0;
    for (std::size_t which = 0; which < all.size(); ++which) {
      if (placements[which] == kAhead) place(all[which]);
    }
    place(head);
    for (std::size_t which = 0; which < all.size(); ++which) {
      if (placements[which] == kInArm) place(all[which]);
      if (placements[which] == kBehind) keep_waiting(all[which]);
    }
    place(rest);
    return true;
  }

  // A placement for each waiting stretch. `head` is a test's first branch, or else all of it.
  std::vector<Placement> arrange_around(const Stretch& head, const Stretch& rest) const {
    const Instruction& first = function_.code[head.begin];
    const int arm_end = first.is_branch() ? labels_.position(first.label()) : kEntry;
    Claims claims;
    claims.add(code_of(head), kAhead);
    claims.add(code_of(rest), kInArm);
    std::vector<Placement> placements(waiting_.size());
    for (std::size_t which = waiting_.size(); which-- > 0;) {
      const Stretch& stretch = waiting_[which];
      const unsigned users = stretch.is_bound ? unsigned{kAhead} : claims.against(code_of(stretch));
      Placement& placement = placements[which];
      placement = (users & (kAhead | kInArm)) == 0 ? kBehind : kAhead;
      if (users == kInArm && is_forgotten_by(stretch, arm_end)) placement = kInArm;
      claims.add(code_of(stretch), placement);
    }
    return placements;
  }

  // Whether nothing from `position` on concerns a register that the stretch writes.
  bool is_forgotten_by(const Stretch& stretch, int position) const {
    return std::ranges::none_of(code_of(stretch), [&](const Instruction& instruction) {
      return instruction.has_result() && last_mention_[instruction.result().id()] >= position;
    });
  }

  std::span<const Instruction> code_of(const Stretch& stretch) const {
    return {function_.code.begin() + stretch.begin, function_.code.begin() + stretch.end};
  }

  void place(const Stretch& stretch) {
    for (int at = stretch.begin; at < stretch.end; ++at) order_.push_back(at);
  }

  void keep_waiting(const Stretch& stretch) {
    waiting_.push_back(stretch);
    waiting_size_ += stretch.size();
  }

  void place_waiting() {
    for (const Stretch& stretch : std::exchange(waiting_, {})) place(stretch);
    waiting_size_ = 0;
  }

  const Function& function_;
  const EffectTable& effects_;
  Labels labels_;
  std::vector<bool> leads_out_;    // By position: whether only a bare return follows.
  std::vector<int> last_mention_;  // By register.
  std::vector<Stretch> waiting_;
  int waiting_size_ = 0;
  std::vector<int> order_;
};

}  // namespace

void postpone_work(Function& function, const EffectTable& effects) {
  if (effects.of(function).changes_machine) return;
  const std::vector<int> order = Postponement(function, effects).run();
  std::vector<Instruction> old = std::exchange(function.code, {});
  function.code.reserve(old.size());
  for (const int position : order) function.code.push_back(std::move(old[position]));
}

}  // namespace tapvm::ir
