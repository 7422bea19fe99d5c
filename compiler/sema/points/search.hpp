// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "compiler/sema/points/expander.hpp"

namespace tapvm {

// Where a search looks besides the kernel itself and the library.
struct SearchReach {
  std::function<std::vector<std::string>()> modules;
  bool has_program = false;  // A bare `process` means something.
};

// For -l with a name or a pattern that is no probe point by itself: the aliases, functions,
// tracepoints and markers that are called so. It finds nothing for any other `probe`, and throws if
// a search is in vain.
std::vector<Derivation> search_by_name(const ProbeDecl& probe, const SearchReach& reach,
                                       const SemaContext& context);

}  // namespace tapvm
