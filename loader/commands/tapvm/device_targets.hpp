// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "loader/commands/tapvm/options.hpp"
#include "loader/remote/connection.hpp"

namespace tapvm::loader {

// With --remote, each -r and --index serves the devices that run the kernel which it describes.
class DeviceTargets {
 public:
  // Throws if one describes no kernel.
  explicit DeviceTargets(const TapvmOptions& options);

  target::TargetOptions choose(const DeviceKernel& kernel);
  // The options that no choice has used, as they were written.
  std::vector<std::string> unused() const;

 private:
  struct Given {
    bool is_index;
    std::string value;
    std::string release{};
    std::string build_id{};
    bool is_used = false;
  };

  void add(Given given);

  target::TargetOptions common_;
  std::vector<Given> given_;
};

}  // namespace tapvm::loader
