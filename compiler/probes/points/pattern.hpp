// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "compiler/syntax/script.hpp"
#include "compiler/target/model/facts.hpp"

namespace tapvm::probes {

// The argument of function() or statement(): `NAME[@FILE[:LINES]]`. LINES is `*`, or lines and
// ranges with commas between them; after `+` in place of `:` they count from the declaration.
struct CodePattern {
  std::vector<target::FunctionQuery> queries;  // One for each range of lines; at least one.
  bool has_lines = false;

  static CodePattern parse(const Component& component);

  const std::string& name() const { return queries.front().name; }
  const std::string& file() const { return queries.front().file; }
  // The functions of that name and file, whatever their lines.
  target::FunctionQuery without_lines() const { return {.name = name(), .file = file()}; }
};

}  // namespace tapvm::probes
