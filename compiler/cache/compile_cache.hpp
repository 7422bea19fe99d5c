// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "compiler/compiler.hpp"

namespace tapvm::cache {

enum class Mode : std::uint8_t {
  kUse,
  kRefresh,  // --poison-cache: compile afresh, and keep the result.
  kOff,      // --disable-cache
};

struct Policy {
  Mode mode = Mode::kUse;
  /// A compilation that is quicker than this is not worth a file.
  std::chrono::milliseconds threshold{150};
  /// The entries that were used longest ago are removed to stay within this.
  std::uint64_t capacity = std::uint64_t{8} << 20;
};

/// Calls `compiler`, unless it has succeeded before with the same script, options, library and
/// kernel.
CompileResult compile_cached(
    const CompileOptions& options, const Policy& policy = {},
    const std::function<CompileResult(const CompileOptions&)>& compiler = compile);

/// Empties the cache, and returns how many compilations it held.
std::size_t clear();

}  // namespace tapvm::cache
