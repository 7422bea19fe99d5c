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

/// The program of a list that holds at an address, or null. `earliest` prefers what held on
/// arrival there to what holds once statements that needed no instruction have been passed.
[[nodiscard]] const Program* program_at(const LocationList& list, Address address, bool earliest);

[[nodiscard]] Location evaluate(Object& object, const Program& program, const Moment& moment);

}  // namespace tapvm::target
