// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <csignal>
#include <utility>
#include <vector>

#include "loader/base/descriptor.hpp"

namespace tapvm::loader {

enum Request : unsigned {
  kStopRequest = 1,        // SIGINT, SIGTERM, SIGHUP
  kDetachRequest = 2,      // SIGQUIT
  kSwitchFileRequest = 4,  // SIGUSR2
  kChildRequest = 8,       // SIGCHLD
};

// While it lives, signals become requests, and a failed write is an error rather than a signal.
// A second SIGINT or SIGTERM ends the process at once. There is one at a time, made by the main
// thread.
class Signals {
 public:
  Signals();
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;
  ~Signals();

  // Readable while there are requests.
  int descriptor() const { return bell_.descriptor(); }
  // Any thread may make a request.
  void post(Request request) const;
  // The requests made since the last call.
  unsigned take();

  // Leaves signals to the other threads, so that a long system call of the main thread is not cut
  // short by just any signal, and does not keep a second Ctrl-C waiting.
  class Shield {
   public:
    enum Kind { kAgainstAll, kYieldsToStop };
    explicit Shield(Kind kind);
    Shield(const Shield&) = delete;
    Shield& operator=(const Shield&) = delete;
    ~Shield();

   private:
    sigset_t previous_;
  };

 private:
  void handle(int signal, void (*handler)(int), int flags = 0);

  Bell bell_;
  std::vector<std::pair<int, struct sigaction>> previous_;
  sigset_t previous_mask_;
};

}  // namespace tapvm::loader
