// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tapvm::target {

/// This user's cache directory, made if need be. Nothing if caching is turned off, or if there is
/// no place that this user, and nobody else, can write to.
[[nodiscard]] std::optional<std::string> open_cache_directory();

/// Writes a file whole or not at all. Failure is no error: a cache can always be done without.
void store_in_cache(const std::string& path, std::string_view content);

}  // namespace tapvm::target
