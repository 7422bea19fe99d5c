// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tapvm::loader {

// The files PROCFS/systemtap/NAME/__prometheus, which are all that the exporter ever reads.
class SessionFiles {
 public:
  explicit SessionFiles(const std::string& procfs);

  // In order, and whether or not they have metrics.
  std::vector<std::string> names() const;
  // Runs the session's `prometheus` probes. Nothing if there are none, or no such session; `name`
  // may be any bytes. Throws if the read fails.
  std::optional<std::string> read(const std::string& name) const;

 private:
  std::string directory_;
};

}  // namespace tapvm::loader
