// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "compiler/target/target.hpp"

namespace tapvm::target {

/// A table for each file whose symbols or stacks a script may ask about: those that it probes,
/// its target's, the `named` ones (-d), if wanted their libraries (--ldd), and the vDSO.
/// `needs` is TVM_USER_NEEDS_*.
std::vector<std::string> make_user_tables(Target& target, const std::vector<std::string>& named,
                                          bool with_libraries, unsigned needs);

/// Those that the program of -c will load, whose tables the loader can have ready.
std::vector<std::string> likely_libraries(Target& target);

}  // namespace tapvm::target
