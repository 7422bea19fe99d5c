// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/target/model/location.hpp"
#include "compiler/target/model/type.hpp"

namespace tapvm::target {

/// Where facts come from.
enum class Source : std::uint8_t { Index, Dwarf, Btf, Symbols };

/// "index", "DWARF", "BTF" or "symbols".
[[nodiscard]] std::string_view to_string(Source source);

struct SourcePlace {
  std::string file;  ///< As the compiler saw it, relative to the source tree; empty if unknown.
  unsigned line = 0;

  bool operator==(const SourcePlace&) const = default;
};

/// `name@file:first_line-last_line`. Names and files are shell patterns.
struct FunctionQuery {
  std::string name = "*";
  std::string file;  ///< Matches the whole path or any tail after a slash. Empty: any.
  unsigned first_line = 0;
  unsigned last_line = std::numeric_limits<unsigned>::max();
  bool relative_lines = false;  ///< Lines count from the function's declaration (`+N`).
  bool inlined = true;          ///< False skips inlined instances, which is much cheaper.
};

/// How the code of a function came to be where it is.
enum class Instance : std::uint8_t {
  Whole,     ///< Out of line, following the calling convention.
  Clone,     ///< Out of line with altered parameters: .isra, .constprop.
  Inlined,   ///< Has no return to probe.
  Fragment,  ///< .part or .cold: reached from the function's own code, not by its callers.
};

/// A place to probe: the entry of one instance of a function, or a statement or label in one.
struct Site {
  Address address = 0;
  std::string function;  ///< The name that matched, without a clone's suffix.
  Instance instance = Instance::Whole;
  bool is_entry = true;          ///< False for statements and labels.
  bool is_external = false;      ///< The function is not static (`.exported`).
  bool may_be_repeated = false;  ///< An inlined instance with further entries that are not known.
  SourcePlace place;             ///< Of the function's declaration, or of the statement or label.
  std::string label;
  std::uint64_t routine = 0;  ///< Private to Object: the out-of-line code that holds the site,
  std::uint32_t scope = 0;    ///< and the scope within it.
};

/// A function that another calls, or has inlined.
struct Callee {
  Site site;
  Address return_address = 0;  ///< 0 if it is inlined, or is jumped to in place of a return.
};

struct Variable {
  std::string name;
  Type type;
  Location location;
  bool is_parameter = false;
  /// A global with a copy per CPU: its address is what C's `&name` gives, not that of a copy.
  bool is_per_cpu = false;
};

struct Symbol {
  std::string name;
  Address address = 0;
  std::uint64_t size = 0;  ///< 0 if unknown.
  bool is_code = false;
  bool is_global = false;
  bool is_per_cpu = false;
  std::uint32_t section = 0;  ///< Distances hold at run time only within one section.
};

struct Tracepoint {
  std::string name;
  std::string system;  ///< "sched"; empty if the source cannot tell.
};

}  // namespace tapvm::target
