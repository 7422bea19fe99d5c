// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// What sema hands to the back end: resolved, typed, checked, and holding only what is reached.
//
// Already done by then: aliases and probe conditions are part of each handler's body; a `next` in a
// function has become a call of the next overload; unread globals have an `end` handler that prints
// them. Locals start as 0 or "", and so does the result of a function that ends without a value.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compiler/sema/model/site.hpp"
#include "compiler/syntax/tree.hpp"

namespace tapvm {

struct Histogram {
  bool linear = false;  // Otherwise logarithmic, and the rest is 0.
  std::int64_t low = 0;
  std::int64_t high = 0;
  std::int64_t step = 0;

  bool operator==(const Histogram&) const = default;
};

struct Global {
  std::string name;
  Location location;
  Type type = Type::kUnknown;  // kLong, kString or kStats; of the elements, for an array.
  std::vector<Type> keys;      // Empty for a scalar.
  std::uint32_t size = 0;      // 0 stands for MAXMAPENTRIES.
  bool wraps = false;
  // kNumber, kString or kAbsent. It is no constant even if nothing assigns to the global: a long or
  // string scalar that is not private can be set by name when the program is loaded.
  Expr initial;
  bool is_private = false;  // Its name need not be unique.
  std::optional<Histogram> histogram;
  bool keeps_variance = false;
};

struct Local {
  std::string name;
  Location location;
  Type type = Type::kUnknown;  // kLong or kString.
};

struct Body {
  std::vector<Local> locals;
  Stmt code;
};

struct Function {
  std::string name;  // Not unique.
  Location location;
  Type result = Type::kUnknown;  // kLong, kString or kVoid.
  std::uint32_t arity = 0;       // The parameters are the first locals.
  Body body;
};

struct Handler {
  Location location;
  Body body;
  std::vector<Site> sites;  // At least one, all of one kind, which is not kNever.
  // For return probes that use @entry: `entry` runs when the function is entered and assigns to
  // each kEntrySlot, which `body` then reads.
  std::vector<Type> entry_slots;
  Body entry;
};

struct Program {
  std::vector<Global> globals;
  std::vector<Function> functions;
  std::vector<Handler> handlers;         // In the order in which they run when they share an event.
  std::vector<std::string> name_tables;  // As in bytecode/format/names.h.
};

}  // namespace tapvm
