// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/target/model/error.hpp"
#include "compiler/target/model/type_table.hpp"

namespace tapvm::target {

/// Bounds one walk through a type's parts. In a damaged file a type can hold itself, or hold
/// another twice at every level.
class TypeWalk {
 public:
  void visit(unsigned depth) {
    check_type_depth(depth);
    if (++visits_ > kMostVisits) {
      throw Error("the debug information is damaged: a type has too many parts");
    }
  }

 private:
  static constexpr unsigned kMostVisits = 100000;

  unsigned visits_ = 0;
};

}  // namespace tapvm::target
