// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/files/trim.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <tuple>
#include <vector>

#include "compiler/target/files/file.hpp"

namespace tapvm::cache {

std::chrono::system_clock::time_point time_of(const timespec& time) {
  return std::chrono::system_clock::time_point(
      std::chrono::duration_cast<std::chrono::system_clock::duration>(
          std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec)));
}

std::size_t trim(const std::string& directory, std::string_view suffix, std::uint64_t capacity) {
  std::vector<std::tuple<std::chrono::system_clock::time_point, std::uint64_t, std::string>>
      entries;
  for (const std::string& name : target::list_directory(directory)) {
    std::string path = fmt::format("{}/{}", directory, name);
    struct stat status {};
    if (name.ends_with(suffix) && stat(path.c_str(), &status) == 0) {
      entries.emplace_back(time_of(status.st_mtim), status.st_size, std::move(path));
    }
  }
  std::sort(entries.rbegin(), entries.rend());
  std::uint64_t total = 0;
  std::size_t removed = 0;
  for (const auto& [used, size, path] : entries) {
    total += size;
    if ((total > capacity || capacity == 0) && unlink(path.c_str()) == 0) ++removed;
  }
  return removed;
}

}  // namespace tapvm::cache
