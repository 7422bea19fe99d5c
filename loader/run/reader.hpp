// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>

#include "loader/base/waiting_thread.hpp"
#include "loader/events/printer.hpp"
#include "loader/session/session.hpp"

namespace tapvm::loader {

// The thread that moves a session's output to a printer. The printer is its own while it runs.
class Reader {
 public:
  Reader(Session& session, Printer& printer, Messages& messages);
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() { pause(); }

  void resume();
  // Ends the thread.
  void pause() { thread_.end(); }
  // Ends the thread, and prints all that a stopped session has left.
  void finish();

  // Waits for what has been printed so far to be written, but not for a stalled destination.
  void catch_up();
  void switch_file();

 private:
  struct Orders {
    bool switch_file = false;
    unsigned catch_ups = 0;
  };

  void run();
  bool obey_orders();
  void print_waiting();
  std::size_t print_batch();

  Session& session_;
  Printer& printer_;
  Messages& messages_;
  std::size_t capacity_;
  std::unique_ptr<std::byte[]> batch_;

  std::mutex mutex_;
  Orders orders_;
  unsigned caught_up_ = 0;
  std::condition_variable progress_;
  WaitingThread thread_;
};

}  // namespace tapvm::loader
