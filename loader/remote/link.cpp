// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/remote/link.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "loader/base/frames.hpp"

namespace tapvm::loader {

std::string pack_fields(const std::vector<std::string>& fields) {
  std::string bytes;
  for (const std::string& field : fields) bytes.append(field).push_back('\0');
  return bytes;
}

std::vector<std::string> unpack_fields(std::string_view bytes) {
  std::vector<std::string> fields;
  for (std::size_t end = 0; (end = bytes.find('\0')) != std::string_view::npos;) {
    fields.emplace_back(bytes.substr(0, end));
    bytes.remove_prefix(end + 1);
  }
  return fields;
}

void make_nonblocking(const Descriptor& descriptor) {
  ::fcntl(descriptor.get(), F_SETFL, ::fcntl(descriptor.get(), F_GETFL) | O_NONBLOCK);
}

bool read_waiting(int descriptor, std::string& bytes) {
  char piece[kLinkPiece];
  const ssize_t size = ::read(descriptor, piece, sizeof piece);
  if (size > 0) bytes.append(piece, static_cast<std::size_t>(size));
  return size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR));
}

Link::Link(Descriptor in, Descriptor out) : in_(std::move(in)), out_(std::move(out)) {
  make_nonblocking(in_);
  make_nonblocking(out_);
}

int Link::out_if_behind() {
  const std::lock_guard lock(sending_);
  return unsent_.empty() ? -1 : out_.get();
}

void Link::greet() {
  const std::lock_guard lock(sending_);
  unsent_ += kRemoteGreeting;
}

void Link::send(Word word, std::string_view text) {
  {
    const std::lock_guard lock(sending_);
    append_frame(unsent_, static_cast<char>(word), text);
  }
  flush();
}

void Link::send_in_pieces(Word word, std::string_view text) {
  for (std::size_t at = 0; at < text.size(); at += kLinkPiece) {
    send(word, text.substr(at, kLinkPiece));
  }
}

void Link::flush() {
  const std::lock_guard lock(sending_);
  if (unsent_.empty()) return;
  const ssize_t written = ::write(out_.get(), unsent_.data(), unsent_.size());
  if (written >= 0) {
    unsent_.erase(0, static_cast<std::size_t>(written));
  } else if (errno != EAGAIN && errno != EINTR) {
    unsent_.clear();
  }
}

void Link::hang_up() {
  const std::lock_guard lock(sending_);
  out_ = Descriptor();
  unsent_.clear();
}

bool Link::receive() {
  return read_waiting(in_.get(), received_);
}

bool Link::find_greeting() {
  const std::size_t start = received_.find(kRemoteGreeting);
  const bool found = start != std::string::npos;
  received_.erase(0, found ? start + kRemoteGreeting.size()
                           : received_.size() - std::min(received_.size(), kRemoteGreeting.size()));
  return found;
}

std::optional<Link::Said> Link::next() {
  std::string_view rest = received_;
  const std::optional<RawFrame> frame = take_raw_frame(rest, "the other machine");
  if (!frame) return std::nullopt;
  Said said{static_cast<Word>(frame->kind), std::string(frame->text)};
  received_.erase(0, received_.size() - rest.size());
  return said;
}

}  // namespace tapvm::loader
