// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>

#include "compiler/diagnostics/diagnostic.hpp"
#include "compiler/syntax/limits.hpp"

namespace tapvm {

// Bounds the height of the tree being built, so that every pass may recurse over it.
class Nesting {
 public:
  // While it lives, what is built lies one level further down.
  class Level {
   public:
    Level(Nesting& nesting, Location location)
        : nesting_(nesting), outer_deepest_(std::exchange(nesting.deepest_, nesting.depth_)) {
      nesting_.wrap(location);
      ++nesting_.depth_;
    }
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() {
      --nesting_.depth_;
      nesting_.deepest_ = std::max(nesting_.deepest_, outer_deepest_);
    }

   private:
    Nesting& nesting_;
    std::size_t outer_deepest_;
  };

  // What was built at this level has become the operand of a new node, as in `a + b + c`.
  void wrap(Location location) {
    if (++deepest_ <= limits::kNesting) return;
    throw CompileError(location,
                       "nested deeper than the limit of " + std::to_string(limits::kNesting))
        .hint("each 'else if', and each operator of a chain, is a level; split it into statements");
  }

 private:
  std::size_t depth_ = 0;
  std::size_t deepest_ = 0;
};

}  // namespace tapvm
