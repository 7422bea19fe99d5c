// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/target/model/debug_info.hpp"

namespace tapvm::target {

class Object;

/// A moment in a routine, at which DWARF expressions are turned into locations.
struct Moment {
  const Frame* frame = nullptr;  ///< Null at file scope.
  Address address = 0;
  bool is_routine_entry = false;
};

[[nodiscard]] Location evaluate(Object& object, const Program& program, const Moment& moment);

}  // namespace tapvm::target
