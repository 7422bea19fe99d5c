// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "loader/base/descriptor.hpp"
#include "loader/base/messages.hpp"

namespace tapvm::loader {

// The command of -c. Its process exists from the start, to give target() a value, but waits until
// it is released. From then on it may outlive the script. Make it before any thread or signal
// handler.
class TargetCommand {
 public:
  // With `diverted`, its standard output is standard error.
  TargetCommand(const std::string& command, bool diverted, Messages& messages);
  TargetCommand(const TargetCommand&) = delete;
  TargetCommand& operator=(const TargetCommand&) = delete;
  ~TargetCommand();

  pid_t pid() const { return pid_; }
  // Returns once the process sleeps, so that probes see nothing of its preparations.
  void wait_until_held() const;
  void release();

  bool has_ended();
  // How it ended, if it has and that was not with status 0.
  std::optional<std::string> complaint() const;

 private:
  Pipe gate_;
  pid_t pid_;
  bool released_ = false;
  std::optional<int> wait_status_;
};

}  // namespace tapvm::loader
