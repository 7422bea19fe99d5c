// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/run/shell_commands.hpp"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "base/child.hpp"
#include "loader/base/descriptor.hpp"
#include "loader/base/text.hpp"

namespace tapvm::loader {

namespace {

constexpr std::size_t kMostRunning = 16;
constexpr std::size_t kMostWaiting = 1024;
constexpr std::chrono::seconds kGrace{1};
constexpr std::chrono::milliseconds kPollInterval{5};

}  // namespace

void ShellCommands::add(std::string_view command) {
  // The start of a command can be quite another command.
  if (command.size() + 1 >= string_size_) {
    messages_.lost("command_dropped", 1,
                   "system() did not run a command that fills a string, as it may have been cut",
                   fmt::format("MAXSTRINGLEN is {}; raise it with -DMAXSTRINGLEN=N", string_size_));
    return;
  }
  const std::lock_guard lock(mutex_);
  if (waiting_.size() < kMostWaiting) {
    waiting_.emplace_back(command);
  } else {
    ++dropped_;
  }
}

std::optional<std::string> ShellCommands::take() {
  const std::lock_guard lock(mutex_);
  if (waiting_.empty()) return std::nullopt;
  std::string command = std::move(waiting_.front());
  waiting_.pop_front();
  return command;
}

void ShellCommands::advance() {
  // After detaching, the earlier ones are no longer our children, which counts as ended.
  std::erase_if(running_, [](pid_t pid) { return ::waitpid(pid, nullptr, WNOHANG) != 0; });
  while (running_.size() < kMostRunning) {
    std::optional<std::string> command = take();
    if (!command) return;
    start(std::move(*command));
  }
}

void ShellCommands::start(std::string command) {
  const base::Invocation shell("/bin/sh", {"sh", "-c", "--", std::move(command)});
  // Standard input belongs to the input probes and to the command of -c.
  const pid_t pid =
      base::start_child(shell, {.input = base::ChildSetup::kNullDevice,
                                .output = diverted_ ? STDERR_FILENO : base::ChildSetup::kInherited,
                                .default_signals = {SIGPIPE, SIGXFSZ},
                                .blocked_signals = std::vector<int>{}});
  if (pid < 0) {
    messages_.lost("command_dropped", 1, system_failure("run /bin/sh for system()").what());
  } else {
    running_.push_back(pid);
  }
}

void ShellCommands::finish() {
  Clock::time_point give_up = Clock::now() + kGrace;
  for (advance(); !running_.empty() && (!waiting_.empty() || Clock::now() < give_up); advance()) {
    if (!waiting_.empty()) give_up = Clock::now() + kGrace;
    std::this_thread::sleep_for(kPollInterval);
  }
  if (dropped_ == 0) return;
  messages_.lost("command_dropped", dropped_,
                 fmt::format("system() dropped {}, as {} were already waiting to run",
                             count_of(dropped_, "command"), kMostWaiting),
                 "call it less often, or print the commands and pipe them to sh");
}

}  // namespace tapvm::loader
