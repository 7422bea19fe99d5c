// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace tapvm::base {

/// The files of a traced machine, by the paths that they have there.
struct MachineFiles {
  /// Where this machine has them: a sysroot, or "".
  std::string root{};
  /// If set, it gets each path of this machine before that is read, and may copy the file there.
  std::function<void(const std::string&)> consult{};

  /// The path by which this machine reads the file.
  [[nodiscard]] std::string here(const std::string& path) const;
  /// These give nothing for what cannot be read.
  [[nodiscard]] std::string text(const std::string& path) const;
  [[nodiscard]] std::vector<std::string> names_in(const std::string& directory) const;
  [[nodiscard]] std::vector<std::string> folders_in(const std::string& directory) const;
};

}  // namespace tapvm::base
