// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>

#include "loader/events/event.hpp"

namespace tapvm::loader {

// The newest events of a detached session, and its messages, in order. Output is overwritten by
// whole lines, and never crowds out a message. What is lost is counted, and announced in its place.
class Backlog {
 public:
  explicit Backlog(std::size_t capacity) : capacity_(capacity) {}

  bool is_full() const { return size_ >= capacity_; }
  // These may take it beyond its capacity, until overwrite_excess().
  void add(const Event& event);
  void add(const Message& message);
  void overwrite_excess();
  // Appends the oldest that it holds, as the frames of events/wire.hpp. False if it is empty.
  bool take(std::string& frames);
  bool empty() const;

 private:
  // Either text that may yet grow, or whole frames.
  struct Entry {
    enum class Kind : std::uint8_t { kText, kEvents, kMessage };

    Kind kind;
    Print::Role role{};
    std::string bytes{};
    // Of the text that its events stand for.
    std::uint64_t text_lines = 0;
    std::uint64_t text_size = 0;

    // What counts against the capacity.
    std::size_t size() const;
  };

  void add_text(std::string_view text, Print::Role role);
  void announce_losses(std::string& frames);

  std::size_t capacity_;
  std::size_t size_ = 0;
  std::deque<Entry> entries_;
  std::deque<std::string> spared_messages_;  // Older than all of the entries.
  bool has_lost_output_ = false;
  std::uint64_t bytes_lost_ = 0;
  std::uint64_t lines_lost_ = 0;
  std::uint64_t messages_lost_ = 0;
};

}  // namespace tapvm::loader
