// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/program/paths.hpp"

#include <fmt/core.h>
#include <unistd.h>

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

}  // namespace tapvm::target
