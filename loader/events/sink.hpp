// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <utility>

#include "loader/events/event.hpp"

namespace tapvm::loader {

// Takes events. One thread uses it at a time, and any call may throw.
class EventSink {
 public:
  virtual ~EventSink() = default;

  // If not, it reads only an event's text, and so may be given a Print of many in their place.
  virtual bool wants_values() const { return true; }
  // Whether a Print must say its true CPU.
  virtual bool separates_cpus() const { return false; }

  virtual void take(const Event& event) = 0;
  // There is nothing more for now.
  virtual void flush() {}
  // SIGUSR2: go on to the next file, if there are files.
  virtual void switch_file() {}
  virtual void close() {}
};

// A sink that changes events on their way to another.
class EventStage : public EventSink {
 public:
  explicit EventStage(std::unique_ptr<EventSink> next) : next_(std::move(next)) {}

  void flush() override { next_->flush(); }
  void switch_file() override { next_->switch_file(); }
  void close() override { next_->close(); }

 protected:
  void pass(const Event& event) { next_->take(event); }

 private:
  std::unique_ptr<EventSink> next_;
};

}  // namespace tapvm::loader
