// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/commands/tapvm/device_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "compiler/target/files/cache_directory.hpp"
#include "compiler/target/files/trim.hpp"
#include "loader/base/files.hpp"
#include "loader/remote/fingerprint.hpp"

namespace tapvm::loader {

namespace {

// A smaller file takes no longer to send than its fingerprint.
constexpr std::size_t kSmallestCopy = 4096;
constexpr std::uint64_t kRoomForCopies = std::uint64_t{512} << 20;

// The cache can always be done without.
std::string copy_at(const std::string& path) try {
  return is_regular_file(path) ? read_file(path, kLargestFetch) : "";
} catch (const Failure&) {
  return "";
}

void keep_copy(const std::string& path, std::string_view contents) try {
  // It may be one that only root can read there, such as /proc/kallsyms.
  write_file_atomically(path, contents, 0600);
} catch (const Failure&) {
  return;
}

}  // namespace

Fetched fetch_once(const std::string& address, const std::string& path, cache::Mode mode,
                   const std::function<Fetched(const std::string& known)>& fetch) {
  const auto directory = mode == cache::Mode::kOff ? std::nullopt : target::open_cache_directory();
  if (!directory) return fetch("");
  const std::string copy_path = fmt::format(
      "{}/{:x}{}", *directory, std::hash<std::string>()(address + ':' + path), cache::kCopySuffix);
  std::string copy = mode == cache::Mode::kUse ? copy_at(copy_path) : "";
  Fetched fetched = fetch(copy.empty() ? "" : Fingerprint().add(copy).text());
  if (fetched.found == Found::kSame && !copy.empty()) {
    ::utimensat(AT_FDCWD, copy_path.c_str(), nullptr, 0);
    return {Found::kFile, std::move(copy)};
  }
  if (fetched.found == Found::kFile && fetched.contents.size() >= kSmallestCopy) {
    cache::trim(*directory, cache::kCopySuffix, kRoomForCopies - fetched.contents.size());
    keep_copy(copy_path, fetched.contents);
  }
  return fetched;
}

}  // namespace tapvm::loader
