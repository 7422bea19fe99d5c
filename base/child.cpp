// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/child.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <utility>

namespace tapvm::base {

namespace {

constexpr int kCannotRun = 127;

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

bool redirect(int source, int standard) {
  if (source == ChildSetup::kInherited) return true;
  if (source == ChildSetup::kNullDevice) {
    source = ::open("/dev/null", O_RDWR | O_CLOEXEC);
    if (source < 0) return false;
  }
  // Copied onto itself, a descriptor would stay close-on-exec.
  return (source == standard ? ::fcntl(source, F_SETFD, 0) : ::dup2(source, standard)) >= 0;
}

// It may share the parent's memory, so it only makes system calls. False, with errno set, if one
// failed.
bool settle(const ChildSetup& setup) {
  bool is_whole = redirect(setup.input, STDIN_FILENO);
  is_whole &= redirect(setup.output, STDOUT_FILENO);
  is_whole &= redirect(setup.errors, STDERR_FILENO);
  if (setup.leads == ChildSetup::Leads::kGroup) is_whole &= ::setpgid(0, 0) == 0;
  if (setup.leads == ChildSetup::Leads::kSession) is_whole &= ::setsid() >= 0;
  if (setup.dies_with_parent) is_whole &= ::prctl(PR_SET_PDEATHSIG, SIGKILL) == 0;
  for (const int signal : setup.default_signals) std::signal(signal, SIG_DFL);
  for (const int signal : setup.ignored_signals) std::signal(signal, SIG_IGN);
  if (setup.blocked_signals) {
    sigset_t blocked;
    ::sigemptyset(&blocked);
    for (const int signal : *setup.blocked_signals) ::sigaddset(&blocked, signal);
    ::pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
  }
  return is_whole;
}

// One that ran in the child would act on the parent's memory.
void forget_signal_handlers() {
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action {};
    if (::sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN &&
        action.sa_handler != SIG_DFL) {
      std::signal(signal, SIG_DFL);
    }
  }
}

// posix_spawn() cannot ignore a signal or tie a child to its parent, and fork() would copy the
// tables of a large process. Out of line, the child spoils no variable of the caller's.
[[gnu::noinline]] pid_t vfork_and_execute(const Invocation& invocation, const ChildSetup& setup,
                                          const sigset_t& mask, volatile int& error) {
  const pid_t child = ::vfork();
  if (child != 0) return child;
  forget_signal_handlers();
  if (settle(setup)) {
    if (!setup.blocked_signals) ::pthread_sigmask(SIG_SETMASK, &mask, nullptr);
    invocation.execute();
  }
  error = errno;
  ::_exit(kCannotRun);
}

}  // namespace

Invocation::Invocation(std::string program, std::vector<std::string> words,
                       std::optional<std::vector<std::string>> environment)
    : program_(std::move(program)),
      words_(std::move(words)),
      environment_(std::move(environment)),
      word_pointers_(pointers_to(words_)) {
  if (environment_) environment_pointers_ = pointers_to(*environment_);
}

void Invocation::execute() const {
  ::execvpe(program_.c_str(), word_pointers_.data(),
            environment_ ? environment_pointers_.data() : environ);
}

pid_t start_child(const Invocation& invocation, const ChildSetup& setup) {
  sigset_t all;
  sigset_t mask;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &mask);
  volatile int error = 0;
  const pid_t child = vfork_and_execute(invocation, setup, mask, error);
  if (child < 0) {
    error = errno;
  } else if (error != 0) {
    ::waitpid(child, nullptr, 0);
  }
  ::pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  errno = error;
  return error == 0 ? child : -1;
}

pid_t fork_child(const ChildSetup& setup) {
  const pid_t child = ::fork();
  if (child == 0) settle(setup);
  return child;
}

}  // namespace tapvm::base
