// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Bounds on a script, far beyond what people write. They keep the compiler's time, memory and
// stack in proportion to its input. doc/language.md lists them.

#include <cstddef>

namespace tapvm::limits {

inline constexpr std::size_t kScriptBytes = std::size_t{16} << 20;
// In one file, before and after macro expansion.
inline constexpr std::size_t kTokens = 4'000'000;
// The height of a syntax tree. Each `else if`, and each operator of a chain, is a level.
inline constexpr std::size_t kNesting = 10'000;
// Macros within macros, and aliases of aliases.
inline constexpr std::size_t kExpansionDepth = 1'000;
// Probe points that braces and aliases expand to. Sites that a wildcard finds do not count.
inline constexpr std::size_t kProbePoints = 100'000;
inline constexpr std::size_t kComponents = 32;
inline constexpr std::size_t kDoubleStars = 4;
// Syntax nodes in all handlers together, once aliases are expanded.
inline constexpr std::size_t kHandlerNodes = 8'000'000;

}  // namespace tapvm::limits
