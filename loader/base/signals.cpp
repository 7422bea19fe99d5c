// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/base/signals.hpp"

#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <string_view>

namespace tapvm::loader {

namespace {

// Passes a request to stop on to a shielded main thread. By default it is ignored.
constexpr int kInterruption = SIGURG;
// timeout(1) and sudo deliver one signal twice, which is not a user losing patience.
constexpr unsigned kEchoMilliseconds = 150;

// Signal handlers can reach nothing but globals.
struct {
  const Signals* signals = nullptr;
  pthread_t main_thread{};
  std::atomic<unsigned> requests = 0;
  std::atomic<unsigned> first_stop_time = 0;  // In milliseconds, made odd; 0 before any.
} handling;

sigset_t handled_signals() {
  sigset_t set;
  ::sigemptyset(&set);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR2, SIGCHLD, kInterruption}) {
    ::sigaddset(&set, signal);
  }
  return set;
}

void end_at_once(int signal) {
  constexpr std::string_view kNotice =
      "ERROR: interrupted again: ending at once, without the remaining probes and output\n";
  pollfd standard_error{STDERR_FILENO, POLLOUT, 0};
  if (::poll(&standard_error, 1, 0) == 1) {
    [[maybe_unused]] const auto written = ::write(STDERR_FILENO, kNotice.data(), kNotice.size());
  }
  ::_exit(128 + signal);
}

void on_stop_signal(int signal) {
  if (signal != SIGHUP) {
    const auto now =
        static_cast<unsigned>(Clock::now().time_since_epoch() / std::chrono::milliseconds(1)) | 1;
    unsigned first = 0;
    if (!handling.first_stop_time.compare_exchange_strong(first, now) &&
        now - first > kEchoMilliseconds) {
      end_at_once(signal);
    }
  }
  handling.signals->post(kStopRequest);
  ::pthread_kill(handling.main_thread, kInterruption);
}

void on_signal(int signal) {
  const int saved_errno = errno;
  switch (signal) {
    case SIGQUIT:
      handling.signals->post(kDetachRequest);
      break;
    case SIGUSR2:
      handling.signals->post(kSwitchFileRequest);
      break;
    case SIGCHLD:
      handling.signals->post(kChildRequest);
      break;
    case kInterruption:
      break;
    default:
      on_stop_signal(signal);
  }
  errno = saved_errno;
}

bool is_ignored(int signal) {
  struct sigaction action {};
  return ::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

}  // namespace

Signals::Signals() {
  handling.signals = this;
  handling.main_thread = ::pthread_self();
  handling.requests = 0;
  handling.first_stop_time = 0;

  for (const int signal : {SIGINT, SIGTERM, SIGQUIT, SIGUSR2, kInterruption}) {
    handle(signal, on_signal);
  }
  if (!is_ignored(SIGHUP)) handle(SIGHUP, on_signal);  // Respect nohup.
  handle(SIGCHLD, on_signal, SA_NOCLDSTOP);
  handle(SIGPIPE, SIG_IGN);
  handle(SIGXFSZ, SIG_IGN);
  const sigset_t handled = handled_signals();
  ::pthread_sigmask(SIG_UNBLOCK, &handled, &previous_mask_);
}

Signals::~Signals() {
  ::pthread_sigmask(SIG_SETMASK, &previous_mask_, nullptr);
  for (const auto& [signal, action] : previous_) ::sigaction(signal, &action, nullptr);
}

void Signals::handle(int signal, void (*handler)(int), int flags) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = flags;
  struct sigaction previous {};
  ::sigaction(signal, &action, &previous);
  previous_.emplace_back(signal, previous);
}

void Signals::post(Request request) const {
  handling.requests |= request;
  bell_.ring();
}

unsigned Signals::take() {
  bell_.silence();
  return handling.requests.exchange(0);
}

Signals::Shield::Shield(Kind kind) {
  sigset_t blocked = handled_signals();
  if (kind == kYieldsToStop) ::sigdelset(&blocked, kInterruption);
  ::pthread_sigmask(SIG_BLOCK, &blocked, &previous_);
}

Signals::Shield::~Shield() {
  ::pthread_sigmask(SIG_SETMASK, &previous_, nullptr);
}

}  // namespace tapvm::loader
