// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string_view>

#include "loader/detach/protocol.hpp"

namespace tapvm::loader {

// The newest output of a detached session, and its messages, in order. Output is overwritten by
// whole lines, and never crowds out a message. What is lost is counted, and announced in its place.
class Backlog {
 public:
  explicit Backlog(std::size_t capacity, bool json = false) : capacity_(capacity), json_(json) {}

  // Whether adding this much would overwrite nothing.
  bool has_room_for(std::size_t size) const { return frames_.empty() || size_ + size <= capacity_; }
  void add(Frame::Kind kind, std::string_view text);
  std::optional<Frame> take();
  bool empty() const;

 private:
  void overwrite_oldest();
  Frame loss_notice();

  std::size_t capacity_;
  bool json_;
  std::size_t size_ = 0;
  std::deque<Frame> frames_;
  std::deque<Frame> spared_messages_;  // Older than all of the frames.
  std::uint64_t bytes_lost_ = 0;
  std::uint64_t lines_lost_ = 0;
  std::uint64_t messages_lost_ = 0;
};

}  // namespace tapvm::loader
