// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <thread>

#include "loader/remote/link.hpp"

namespace tapvm::loader {

// Stands in for the terminal of a script that a host started. It takes over standard output and
// error, and carries them to the host. It ends the script when the host asks, leaves or falls
// silent. As a thread of the loader, it is not traced.
class Uplink {
 public:
  Uplink(Link& link, std::chrono::seconds patience, bool sends_events);
  Uplink(const Uplink&) = delete;
  Uplink& operator=(const Uplink&) = delete;
  ~Uplink();

  // Where the script's own output, and messages, are to be written.
  int output() const { return streams_[0].pipe.write_end.get(); }
  int messages() const { return streams_[3].pipe.write_end.get(); }
  // Returns once the host has been sent everything, or is gone.
  void finish(int status);

 private:
  struct Stream {
    Word word;
    Pipe pipe{};
  };

  void carry();
  void listen();
  void forward(const Stream& stream);
  void end_script(int signal);
  void send_the_rest();

  Link& link_;
  const Clock::duration patience_;
  std::array<Stream, 4> streams_;
  Clock::time_point last_heard_ = Clock::now();
  bool is_ending_ = false;
  bool is_lost_ = false;
  std::atomic<int> status_ = -1;
  Bell finished_;
  std::thread thread_;
};

}  // namespace tapvm::loader
