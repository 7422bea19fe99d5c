// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/paths.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <climits>

namespace tapvm::base {
namespace {

// Takes a start such as "/proc/12" off the path.
bool take_numbered(std::string_view& path, std::string_view start, std::uint32_t& number) {
  if (!path.starts_with(start)) return false;
  const char* end = path.data() + path.size();
  const auto [next, error] = std::from_chars(path.data() + start.size(), end, number);
  if (error != std::errc() || (next != end && *next != '/')) return false;
  path.remove_prefix(static_cast<std::size_t>(next - path.data()));
  return true;
}

}  // namespace

std::optional<std::string> ProcessPath::within_root() const {
  constexpr std::string_view kRoot = "/root/";
  return rest.starts_with(kRoot) ? std::optional(rest.substr(kRoot.size() - 1)) : std::nullopt;
}

bool ProcessPath::is_handle() const {
  const std::string parent = directory_of(rest);
  return rest == "/root" || rest == "/cwd" || rest == "/exe" || parent == "/fd" ||
         parent == "/map_files";
}

std::optional<ProcessPath> as_process_path(std::string_view path) {
  ProcessPath parts;
  std::string_view rest = path;
  if (!take_numbered(rest, "/proc/", parts.id)) return std::nullopt;
  take_numbered(rest, "/task/", parts.id);
  parts.folder = path.substr(0, path.size() - rest.size());
  parts.rest = rest;
  return parts;
}

std::string real_path(const std::string& root, const std::string& path) {
  constexpr unsigned kMostLinks = 40;
  // No process has this id. The kernel would follow a link that was left from our own root.
  constexpr const char* kNoSuchFile = "/proc/0/too-many-links";
  std::vector<std::string> rest = split_at(path, '/');
  std::reverse(rest.begin(), rest.end());
  std::string top;
  std::string done;
  std::string link(PATH_MAX, '\0');
  for (unsigned links = 0; !rest.empty();) {
    const std::string name = std::move(rest.back());
    rest.pop_back();
    if (name == ".." && done != top) {
      // Only the kernel knows what lies above a process's working directory.
      const std::optional<ProcessPath> place = as_process_path(done);
      const bool is_unknown = done.ends_with("/..") || (place && place->is_handle());
      done = is_unknown ? done + "/.." : directory_of(done);
    }
    if (name == "." || name == "..") continue;
    const std::string next = fmt::format("{}/{}", done, name);
    const std::optional<ProcessPath> place = as_process_path(next);
    const bool is_handle = place && place->is_handle();
    if (is_handle) top = place->folder + "/root";
    const ssize_t size = is_handle ? 0 : readlink((root + next).c_str(), link.data(), link.size());
    if (size <= 0) {
      done = next;
      continue;
    }
    if (++links > kMostLinks) return kNoSuchFile;
    if (link.front() == '/') done = top;
    const std::vector<std::string> parts =
        split_at({link.data(), static_cast<std::size_t>(size)}, '/');
    rest.insert(rest.end(), parts.rbegin(), parts.rend());
  }
  return done;
}

std::string identity_of(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? fmt::format("{}:{}", status.st_dev, status.st_ino) : "";
}

bool is_same_file(const std::string& one, const std::string& other) {
  const std::string identity = identity_of(one);
  return !identity.empty() && identity == identity_of(other);
}

std::vector<std::string> split_at(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const std::string_view part = text.substr(0, text.find(separator));
    if (!part.empty()) parts.emplace_back(part);
    text.remove_prefix(std::min(part.size() + 1, text.size()));
  }
  return parts;
}

std::string directory_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return path.substr(0, slash == std::string::npos ? 0 : slash);
}

std::string_view file_name_of(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

}  // namespace tapvm::base
