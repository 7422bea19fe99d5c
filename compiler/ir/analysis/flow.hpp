// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// What a sweep from the top of a function knows about its control flow.

#include <climits>
#include <vector>

#include "compiler/ir/ir.hpp"

namespace tapvm::ir {

// Positions index Function::code. Parameters are written just before it.
inline constexpr int kEntry = -1;
inline constexpr int kNever = INT_MAX;

// Which instructions can run. A jump that is removed between arrive() and leave() does not count.
class Reachability {
 public:
  explicit Reachability(const Function& function) : first_edge_(function.label_count, kNever) {}

  bool arrive(const Instruction& instruction);
  void leave(const Instruction& instruction, int position);
  // The position of the first jump or failing instruction that leads to a label, or kNever.
  int first_edge(Label label) const { return first_edge_[label]; }

 private:
  std::vector<int> first_edge_;
  bool reached_ = true;
};

void remove_unreachable(Function& function);

// Where each label is, and the loop that it heads.
class Labels {
 public:
  explicit Labels(const Function& function);

  int position(Label label) const { return positions_[label]; }
  bool heads_loop(Label label) const { return loop_ends_[label] != kEntry; }
  int loop_end(Label label) const { return loop_ends_[label]; }
  bool any_loops() const { return any_loops_; }

 private:
  std::vector<int> positions_;
  std::vector<int> loop_ends_;
  bool any_loops_ = false;
};

// The loops around the instruction that a sweep has come to.
class OpenLoops {
 public:
  explicit OpenLoops(const Function& function) : labels_(function) {}

  // Call this for every position, in order.
  void advance(const Instruction& instruction, int position);
  // The end of the outermost one that began after `position`; kEntry if there is none.
  int end_of_loop_since(int position) const;
  // The head of the loop around the innermost one, or kNoLabel.
  Label second_innermost() const;
  int depth() const { return static_cast<int>(heads_.size()); }
  const Labels& labels() const { return labels_; }

 private:
  Labels labels_;
  std::vector<Label> heads_;
};

}  // namespace tapvm::ir
