// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/run/target_command.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <vector>

#include "base/child.hpp"
#include "loader/base/files.hpp"
#include "loader/run/command_words.hpp"

namespace tapvm::loader {

namespace {

constexpr int kCannotRun = 127;

// From the gate on, the only system call is the exec.
[[noreturn]] void run_when_released(int gate, const std::string& program,
                                    const base::Invocation& invocation, Messages& messages) {
  pollfd polled{gate, POLLIN, 0};
  while (::poll(&polled, 1, -1) < 0 && errno == EINTR) {
  }
  if ((polled.revents & POLLIN) != 0) {
    invocation.execute();
    const int error = errno;
    messages.error(system_failure("run " + program, error));
  }
  ::_exit(kCannotRun);
}

bool is_busy(pid_t pid) {
  const std::string status = peek_file(fmt::format("/proc/{}/stat", pid));
  const std::size_t name_end = status.rfind(") ");
  if (name_end == std::string::npos) return false;
  const char state = status[name_end + 2];
  return state == 'R' || state == 'D';
}

}  // namespace

TargetCommand::TargetCommand(const std::string& command, bool diverted, Messages& messages) {
  std::vector<std::string> words = command_words(command);
  const std::string program = find_program(words[0]);
  const base::Invocation invocation(program, std::move(words));
  pid_ = base::fork_child({.output = diverted ? STDERR_FILENO : base::ChildSetup::kInherited});
  if (pid_ < 0) throw system_failure("start the command of -c");
  if (pid_ == 0) {
    gate_.write_end = Descriptor();
    run_when_released(gate_.read_end.get(), program, invocation, messages);
  }
}

TargetCommand::~TargetCommand() {
  if (released_ || has_ended()) return;
  ::kill(pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

void TargetCommand::wait_until_held() const {
  const Clock::time_point give_up = Clock::now() + std::chrono::seconds(1);
  while (is_busy(pid_) && Clock::now() < give_up) ::usleep(100);
}

void TargetCommand::release() {
  released_ = true;
  write_all(gate_.write_end.get(), "!", "the command of -c");
}

bool TargetCommand::has_ended() {
  int status = 0;
  if (!wait_status_ && ::waitpid(pid_, &status, WNOHANG) != 0) wait_status_ = status;
  return wait_status_.has_value();
}

std::optional<std::string> TargetCommand::complaint() const {
  const int status = wait_status_.value_or(0);
  if (WIFSIGNALED(status)) {
    return fmt::format("Child process exited with signal {} ({})", WTERMSIG(status),
                       ::strsignal(WTERMSIG(status)));
  }
  if (WEXITSTATUS(status) == 0) return std::nullopt;
  return fmt::format("Child process exited with status {}", WEXITSTATUS(status));
}

}  // namespace tapvm::loader
