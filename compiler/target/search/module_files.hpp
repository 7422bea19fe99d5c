// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/target/search/installation.hpp"

namespace tapvm::target {

/// The module files of a kernel, by module name.
class ModuleFiles {
 public:
  explicit ModuleFiles(Installation& installation) : installation_(installation) {}

  /// The directories that are searched, those with the modules that would be loaded first.
  [[nodiscard]] std::vector<std::string> directories() const;
  const std::map<std::string, std::vector<std::string>>& all();
  /// Makes `path` the only file of a module.
  void prefer(const std::string& name, const std::string& path) { preferred_[name] = path; }
  [[nodiscard]] bool is_given(const std::string& name) const { return preferred_.contains(name); }
  std::vector<std::string> files_of(const std::string& name);

 private:
  void walk(const std::string& directory, unsigned depth);

  Installation& installation_;
  std::map<std::string, std::string> preferred_;
  std::optional<std::map<std::string, std::vector<std::string>>> files_;
};

/// The kernel spells a module's name with underscores.
[[nodiscard]] std::string canonical_module_name(std::string_view name);
/// "snd_pcm" for ".../snd-pcm.ko.xz"; nothing if the path is not named as a module is.
[[nodiscard]] std::optional<std::string> module_name_of(std::string_view path);

}  // namespace tapvm::target
