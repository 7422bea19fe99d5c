// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/base/progress.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <pthread.h>

#include <algorithm>
#include <csignal>

namespace tapvm::loader {

namespace {

constexpr std::chrono::seconds kQuietTime{1};
constexpr std::chrono::milliseconds kRedrawInterval{200};
constexpr unsigned kBarWidth = 20;

}  // namespace

Progress::Progress(Messages& messages, std::string activity)
    : messages_(messages), activity_(std::move(activity)) {
  if (!messages.style().progress) return;
  finished_.emplace();
  // Signals must go on interrupting the thread that does the work.
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  try {
    thread_ = std::thread([this] { run(); });
  } catch (const std::system_error&) {
    // The work can be done unseen.
  }
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

Progress::~Progress() {
  if (!finished_ || !thread_.joinable()) return;
  finished_->ring();
  thread_.join();
  messages_.show_status({});
}

void Progress::advance(std::uint64_t done, std::uint64_t total, std::string_view subject) {
  const std::lock_guard lock(mutex_);
  percent_ = static_cast<unsigned>(total == 0 ? 0 : std::min(done, total) * 100 / total);
  subject_ = subject;
}

void Progress::run() {
  const Clock::time_point start = Clock::now();
  const Watch finish{finished_ ? finished_->descriptor() : -1, POLLIN};
  for (Clock::time_point next = start + kQuietTime; wait_for({finish}, next) == 0;
       next = Clock::now() + kRedrawInterval) {
    messages_.show_status(line(Clock::now() - start));
  }
}

std::string Progress::line(Clock::duration elapsed) {
  std::string text = fmt::format("{}... {} s", activity_, elapsed / std::chrono::seconds(1));
  const std::lock_guard lock(mutex_);
  if (!percent_) return text;
  return fmt::format("{} [{:<{}}] {:3}% {}", text, std::string(*percent_ * kBarWidth / 100, '#'),
                     kBarWidth, *percent_, subject_);
}

}  // namespace tapvm::loader
