// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "loader/base/messages.hpp"

namespace tapvm::loader {

// Runs the commands of system() in the background: in order, and only so many at once that a hot
// probe cannot flood the machine with processes.
class ShellCommands {
 public:
  // With `diverted`, their standard output is standard error.
  ShellCommands(std::size_t string_size, bool diverted, Messages& messages)
      : string_size_(string_size), diverted_(diverted), messages_(messages) {}

  // Any thread may add a command. The rest is for the main thread.
  void add(std::string_view command);
  // Starts as many as may run.
  void advance();
  // Starts all that are left, and gives them a moment to end.
  void finish();

 private:
  std::optional<std::string> take();
  void start(std::string command);

  std::size_t string_size_;
  bool diverted_;
  Messages& messages_;
  std::vector<pid_t> running_;

  std::mutex mutex_;
  std::deque<std::string> waiting_;
  std::uint64_t dropped_ = 0;
};

}  // namespace tapvm::loader
