// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/remote/uplink.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "loader/base/failure.hpp"

namespace tapvm::loader {

namespace {
constexpr int kUplinkTickMilliseconds = 150;
}

Uplink::Uplink(Link& link, std::chrono::seconds patience, bool sends_events)
    : link_(link),
      patience_(patience),
      streams_{{{sends_events ? Word::kEvents : Word::kOutput},
                {Word::kCommandOutput},
                {Word::kCommandErrors},
                {sends_events ? Word::kTypedMessages : Word::kMessage}}} {
  for (const Stream& stream : streams_) make_nonblocking(stream.pipe.read_end);
  if (::dup2(streams_[1].pipe.write_end.get(), STDOUT_FILENO) < 0 ||
      ::dup2(streams_[2].pipe.write_end.get(), STDERR_FILENO) < 0) {
    throw system_failure("set up the link");
  }
  thread_ = std::thread([this] { carry(); });
}

Uplink::~Uplink() {
  if (thread_.joinable()) finish(EXIT_FAILURE);
}

void Uplink::finish(int status) {
  status_ = status;
  finished_.ring();
  thread_.join();
}

void Uplink::carry() {
  sigset_t all;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, nullptr);

  Clock::time_point last_sign = Clock::now();
  bool has_said_all = false;
  listen();  // A request to stop may have come with the job.
  while (!has_said_all || (!is_lost_ && link_.out_if_behind() >= 0)) {
    // While the link is behind, the pipes fill, and the script's losses are counted as usual.
    const int out = is_lost_ ? -1 : link_.out_if_behind();
    const auto source = [&](const Stream& stream) {
      return pollfd{out < 0 && !has_said_all ? stream.pipe.read_end.get() : -1, POLLIN, 0};
    };
    pollfd polled[] = {source(streams_[0]),
                       source(streams_[1]),
                       source(streams_[2]),
                       source(streams_[3]),
                       {is_lost_ ? -1 : link_.in(), POLLIN, 0},
                       {out, POLLOUT, 0},
                       {has_said_all ? -1 : finished_.descriptor(), POLLIN, 0}};
    ::poll(polled, std::size(polled), kUplinkTickMilliseconds);
    for (std::size_t i = 0; i < streams_.size(); ++i) {
      if (polled[i].revents != 0) forward(streams_[i]);
    }
    if (polled[streams_.size()].revents != 0) {
      last_heard_ = Clock::now();
      listen();
    }
    link_.flush();

    if (!is_lost_ && Clock::now() - last_heard_ > patience_) end_script(SIGHUP);
    if (has_said_all) continue;
    // A script that is still being loaded does not hear the first. SIGHUP is safe to repeat.
    if (is_ending_) ::kill(::getpid(), SIGHUP);
    if (status_ >= 0) {
      send_the_rest();
      has_said_all = true;
    } else if (!is_lost_ && Clock::now() - last_sign > patience_ / kSignsPerSilence) {
      last_sign = Clock::now();
      link_.send(Word::kAlive);
    }
  }
}

void Uplink::listen() try {
  if (!link_.receive()) return end_script(SIGHUP);
  while (const std::optional<Link::Said> said = link_.next()) {
    if (said->word == Word::kStop && !is_ending_) end_script(SIGINT);
  }
} catch (const Failure&) {
  end_script(SIGHUP);
}

void Uplink::forward(const Stream& stream) {
  std::string piece;
  read_waiting(stream.pipe.read_end.get(), piece);
  if (!is_lost_) link_.send_in_pieces(stream.word, piece);
}

// SIGINT is a Ctrl-C and SIGHUP a lost link, for the command of -c too.
void Uplink::end_script(int signal) {
  is_ending_ = true;
  is_lost_ |= signal == SIGHUP;
  if (status_ < 0) ::kill(0, signal);
}

// A command may outlive the script and go on writing, so this takes only what is there now.
void Uplink::send_the_rest() {
  if (is_lost_) return;
  for (const Stream& stream : streams_) {
    int waiting = 0;
    ::ioctl(stream.pipe.read_end.get(), FIONREAD, &waiting);
    for (; waiting > 0; waiting -= static_cast<int>(kLinkPiece)) forward(stream);
  }
  const auto status = static_cast<char>(status_);
  link_.send(Word::kEnded, {&status, 1});
}

}  // namespace tapvm::loader
