// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <atomic>
#include <thread>
#include <utility>

#include "loader/base/descriptor.hpp"

namespace tapvm::loader {

// A thread that waits on a bell among its descriptors, so that another can wake it or end it.
class WaitingThread {
 public:
  void adopt(std::thread thread) { thread_ = std::move(thread); }
  bool is_running() const { return thread_.joinable(); }
  const Bell& bell() const { return bell_; }

  // Returns once it has ended. Another may then be adopted.
  void end() {
    if (!is_running()) return;
    must_end_ = true;
    bell_.ring();
    thread_.join();
    must_end_ = false;
  }
  // The thread asks this after it has silenced the bell.
  bool must_end() const { return must_end_; }

 private:
  Bell bell_;
  std::atomic<bool> must_end_ = false;
  std::thread thread_;
};

}  // namespace tapvm::loader
