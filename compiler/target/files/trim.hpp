// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/stat.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace tapvm::cache {

/// How the names of the cache's files end: compilations, copies of devices' files, and the tables
/// of programs that were met in stacks.
inline constexpr std::string_view kEntrySuffix = ".entry";
inline constexpr std::string_view kCopySuffix = ".copy";
inline constexpr std::string_view kTableSuffix = ".table";

std::chrono::system_clock::time_point time_of(const timespec& time);

/// Keeps the most recently used files of one kind that fit, and returns how many others it removed.
std::size_t trim(const std::string& directory, std::string_view suffix, std::uint64_t capacity);

}  // namespace tapvm::cache
