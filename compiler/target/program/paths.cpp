// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/program/paths.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

namespace tapvm::target {

std::string absolute_path(const std::string& root, const std::string& path) {
  if (path.starts_with('/')) return path;
  std::string here(PATH_MAX, '\0');
  if (getcwd(here.data(), here.size()) == nullptr) return path;
  std::string whole = fmt::format("{}/{}", here.c_str(), path);
  if (root.empty()) return whole;
  const std::string top = real_path({}, absolute_path({}, root));
  const std::string real = real_path({}, whole);
  return real.starts_with(top + '/') ? real.substr(top.size()) : whole;
}

std::string real_path(const std::string& root, const std::string& path) {
  constexpr unsigned kMostLinks = 40;
  std::vector<std::string> rest = split_at(path, '/');
  std::reverse(rest.begin(), rest.end());
  std::string done;
  std::string link(PATH_MAX, '\0');
  for (unsigned links = 0; !rest.empty();) {
    const std::string name = std::move(rest.back());
    rest.pop_back();
    if (name == "..") done = directory_of(done);
    if (name == "." || name == "..") continue;
    const std::string next = fmt::format("{}/{}", done, name);
    const ssize_t size = readlink((root + next).c_str(), link.data(), link.size());
    if (size <= 0 || ++links > kMostLinks) {
      done = next;
      continue;
    }
    if (link.front() == '/') done.clear();
    const std::vector<std::string> parts =
        split_at({link.data(), static_cast<std::size_t>(size)}, '/');
    rest.insert(rest.end(), parts.rbegin(), parts.rend());
  }
  return done;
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

}  // namespace tapvm::target
