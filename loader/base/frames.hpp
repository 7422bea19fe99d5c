// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Messages in a stream of bytes: each is its kind, a little-endian 4-byte size, and its text.

#include <optional>
#include <string>
#include <string_view>

namespace tapvm::loader {

struct RawFrame {
  char kind;
  std::string_view text;
};

void append_frame(std::string& bytes, char kind, std::string_view text = {});
// Removes the first frame from `bytes`, if it is whole. Throws if the bytes are not frames.
std::optional<RawFrame> take_raw_frame(std::string_view& bytes, std::string_view sender);

// Gives each whole frame to `on_frame`, and leaves in `bytes` only what follows them.
template <typename OnFrame>
void take_frames(std::string& bytes, std::string_view sender, const OnFrame& on_frame) {
  std::string_view rest = bytes;
  while (const std::optional<RawFrame> frame = take_raw_frame(rest, sender)) on_frame(*frame);
  bytes.erase(0, bytes.size() - rest.size());
}

}  // namespace tapvm::loader
