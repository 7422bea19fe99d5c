// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/search/module_files.hpp"

#include <algorithm>
#include <filesystem>
#include <system_error>

namespace tapvm::target {

std::string canonical_module_name(std::string_view name) {
  std::string result(name);
  bool in_brackets = false;
  for (char& letter : result) {
    in_brackets = letter == '[' || (in_brackets && letter != ']');
    if (letter == '-' && !in_brackets) letter = '_';
  }
  return result;
}

std::optional<std::string> module_name_of(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  for (const char* suffix : kImageSuffixes) {
    const std::string ending = std::string(".ko") + suffix;
    if (path.size() > ending.size() && path.ends_with(ending)) {
      return canonical_module_name(path.substr(0, path.size() - ending.size()));
    }
  }
  return std::nullopt;
}

std::vector<std::string> ModuleFiles::directories() const {
  std::vector<std::string> places;
  if (!installation_.directory().empty()) places.push_back(installation_.directory());
  const std::string modules = "/lib/modules/" + installation_.release();
  places.push_back(installation_.rooted(modules));
  places.push_back(installation_.rooted("/usr/lib/debug" + modules));
  return places;
}

void ModuleFiles::walk(const std::string& directory, unsigned depth) {
  namespace fs = std::filesystem;
  installation_.consult(directory);
  std::vector<std::pair<std::string, bool>> entries;
  std::error_code ignored;
  for (fs::directory_iterator next(directory, ignored), end; next != end; next.increment(ignored)) {
    const std::string name = next->path().filename();
    // Links are followed only at the top, and not into the sources, which rules out cycles.
    const bool is_followed =
        !next->is_symlink(ignored) || (depth == 0 && name != "build" && name != "source");
    if (!name.starts_with('.'))
      entries.emplace_back(name, is_followed && next->is_directory(ignored));
  }
  // depmod lets updates/ override the rest.
  std::sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) {
    return std::pair(a.first != "updates", a.first) < std::pair(b.first != "updates", b.first);
  });
  for (const auto& [name, is_inner] : entries) {
    const std::string path = std::string(directory).append("/").append(name);
    if (is_inner) {
      walk(path, depth + 1);
    } else if (const std::optional<std::string> module = module_name_of(name)) {
      (*files_)[*module].push_back(path);
    }
  }
}

const std::map<std::string, std::vector<std::string>>& ModuleFiles::all() {
  if (!files_) {
    files_.emplace();
    for (const std::string& directory : directories()) walk(directory, 0);
  }
  return *files_;
}

std::vector<std::string> ModuleFiles::files_of(const std::string& name) {
  if (const auto given = preferred_.find(name); given != preferred_.end()) return {given->second};
  const auto found = all().find(name);
  return found != all().end() ? found->second : std::vector<std::string>{};
}

}  // namespace tapvm::target
