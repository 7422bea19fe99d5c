// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/detach/backlog.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "loader/base/messages.hpp"
#include "loader/base/text.hpp"

namespace tapvm::loader {

namespace {

constexpr std::size_t kSparedMessages = 256;
// Small writes are joined up to about this size, which is the step in which output is overwritten.
constexpr std::size_t kFrameSize = 4096;

Frame take_front(std::deque<Frame>& frames) {
  Frame frame = std::move(frames.front());
  frames.pop_front();
  return frame;
}

// A line that was printed in parts stays in one frame, unless it is endless.
bool can_grow(const Frame& frame) {
  return frame.kind == Frame::kOutput &&
         frame.text.size() < (frame.text.ends_with('\n') ? kFrameSize : 32 * kFrameSize);
}

}  // namespace

void Backlog::add(Frame::Kind kind, std::string_view text) {
  size_ += text.size();
  if (kind == Frame::kOutput && !frames_.empty() && can_grow(frames_.back())) {
    const bool is_full = frames_.back().text.size() >= kFrameSize;
    const std::size_t line_end = text.find('\n');
    const std::string_view joined =
        is_full && line_end != std::string_view::npos ? text.substr(0, line_end + 1) : text;
    frames_.back().text += joined;
    text.remove_prefix(joined.size());
  }
  if (!text.empty()) frames_.push_back({kind, std::string(text)});
  while (size_ > capacity_ && frames_.size() > 1) overwrite_oldest();
}

void Backlog::overwrite_oldest() {
  Frame oldest = take_front(frames_);
  size_ -= oldest.text.size();
  if (oldest.kind == Frame::kOutput) {
    bytes_lost_ += oldest.text.size();
    lines_lost_ +=
        static_cast<std::uint64_t>(std::count(oldest.text.begin(), oldest.text.end(), '\n'));
  } else if (spared_messages_.size() < kSparedMessages) {
    spared_messages_.push_back(std::move(oldest));
  } else {
    ++messages_lost_;
  }
}

std::optional<Frame> Backlog::take() {
  if (!spared_messages_.empty()) return take_front(spared_messages_);
  if (bytes_lost_ != 0 || messages_lost_ != 0) return loss_notice();
  if (frames_.empty()) return std::nullopt;
  size_ -= frames_.front().text.size();
  return take_front(frames_);
}

bool Backlog::empty() const {
  return frames_.empty() && spared_messages_.empty() && bytes_lost_ == 0 && messages_lost_ == 0;
}

Frame Backlog::loss_notice() {
  Frame notice{Frame::kMessage, {}};
  Messages messages([&](std::string_view text) { notice.text += text; });
  messages.set_style({.json = json_});
  if (bytes_lost_ != 0) {
    messages.lost("output_overwritten", lines_lost_,
                  fmt::format("overwrote the oldest {} of output ({}) while detached",
                              count_of(lines_lost_, "line"), count_of(bytes_lost_, "byte")),
                  "keep more with -s MEGABYTES (tapvm-run -b), or write to a file with -o");
  }
  if (messages_lost_ != 0) {
    messages.lost("messages_overwritten", messages_lost_,
                  fmt::format("overwrote {} while detached", count_of(messages_lost_, "message")));
  }
  bytes_lost_ = lines_lost_ = messages_lost_ = 0;
  return notice;
}

}  // namespace tapvm::loader
