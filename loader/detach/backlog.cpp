// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/detach/backlog.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "loader/base/text.hpp"
#include "loader/events/wire.hpp"

namespace tapvm::loader {

namespace {

constexpr std::size_t kSparedMessages = 256;
// Small events are joined up to about this size, which is the step in which output is overwritten.
constexpr std::size_t kEntrySize = 4096;
constexpr std::size_t kMostExpansion = 3;

template <typename Item>
Item take_front(std::deque<Item>& items) {
  Item item = std::move(items.front());
  items.pop_front();
  return item;
}

std::uint64_t lines_in(std::string_view text) {
  return static_cast<std::uint64_t>(std::count(text.begin(), text.end(), '\n'));
}

}  // namespace

// Fields do not shorten the text that is kept, unless they would take too much memory.
std::size_t Backlog::Entry::size() const {
  if (kind != Kind::kEvents) return bytes.size();
  return std::max(static_cast<std::size_t>(text_size), bytes.size() / kMostExpansion);
}

void Backlog::add(const Event& event) {
  if (const auto* print = std::get_if<Print>(&event.body))
    return add_text(print->text, print->role);
  if (entries_.empty() || entries_.back().kind != Entry::Kind::kEvents ||
      entries_.back().bytes.size() >= kEntrySize) {
    if (!entries_.empty()) entries_.back().bytes.shrink_to_fit();
    entries_.push_back({Entry::Kind::kEvents});
  }
  Entry& last = entries_.back();
  size_ -= last.size();
  append_event(last.bytes, event);
  last.text_lines += lines_in(event.text());
  last.text_size += event.text().size();
  size_ += last.size();
}

// A line that was printed in parts stays in one entry, unless it is endless.
void Backlog::add_text(std::string_view text, Print::Role role) {
  size_ += text.size();
  if (!entries_.empty() && entries_.back().kind == Entry::Kind::kText &&
      entries_.back().role == role) {
    std::string& last = entries_.back().bytes;
    if (last.size() < (last.ends_with('\n') ? kEntrySize : 32 * kEntrySize)) {
      const std::size_t line_end = text.find('\n');
      const bool takes_one_line = last.size() >= kEntrySize && line_end != std::string_view::npos;
      const std::string_view joined = takes_one_line ? text.substr(0, line_end + 1) : text;
      last += joined;
      text.remove_prefix(joined.size());
    }
  }
  if (!text.empty()) entries_.push_back({Entry::Kind::kText, role, std::string(text)});
}

void Backlog::add(const Message& message) {
  append_message(entries_.emplace_back(Entry{Entry::Kind::kMessage}).bytes, message);
  size_ += entries_.back().bytes.size();
}

void Backlog::overwrite_excess() {
  while (size_ > capacity_ && entries_.size() > 1) {
    Entry oldest = take_front(entries_);
    size_ -= oldest.size();
    if (oldest.kind != Entry::Kind::kMessage) {
      const bool is_text = oldest.kind == Entry::Kind::kText;
      bytes_lost_ += is_text ? oldest.bytes.size() : oldest.text_size;
      lines_lost_ += is_text ? lines_in(oldest.bytes) : oldest.text_lines;
      has_lost_output_ = true;
    } else if (spared_messages_.size() < kSparedMessages) {
      spared_messages_.push_back(std::move(oldest.bytes));
    } else {
      ++messages_lost_;
    }
  }
}

bool Backlog::take(std::string& frames) {
  if (empty()) return false;
  if (!spared_messages_.empty()) {
    frames += take_front(spared_messages_);
  } else if (has_lost_output_ || messages_lost_ != 0) {
    announce_losses(frames);
  } else {
    const Entry oldest = take_front(entries_);
    size_ -= oldest.size();
    if (oldest.kind == Entry::Kind::kText) {
      append_event(frames, {Print{oldest.bytes, oldest.role}});
    } else {
      frames += oldest.bytes;
    }
  }
  return true;
}

bool Backlog::empty() const {
  return entries_.empty() && spared_messages_.empty() && !has_lost_output_ && messages_lost_ == 0;
}

void Backlog::announce_losses(std::string& frames) {
  if (has_lost_output_) {
    append_message(frames,
                   {Message::Kind::kLoss,
                    fmt::format("overwrote the oldest {} of output ({}) while detached",
                                count_of(lines_lost_, "line"), count_of(bytes_lost_, "byte")),
                    "keep more with -s MEGABYTES (tapvm-run -b), or write to a file with -o",
                    "output_overwritten", lines_lost_});
  }
  if (messages_lost_ != 0) {
    append_message(frames,
                   {Message::Kind::kLoss,
                    fmt::format("overwrote {} while detached", count_of(messages_lost_, "message")),
                    "", "messages_overwritten", messages_lost_});
  }
  has_lost_output_ = false;
  bytes_lost_ = lines_lost_ = messages_lost_ = 0;
}

}  // namespace tapvm::loader
