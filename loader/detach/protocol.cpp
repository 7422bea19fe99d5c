// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/detach/protocol.hpp"

#include "loader/base/failure.hpp"
#include "loader/base/text.hpp"

namespace tapvm::loader {

namespace {

constexpr std::size_t kHeaderSize = 5;
constexpr std::size_t kLargestText = std::size_t{16} << 20;

}  // namespace

void append_frame(std::string& bytes, Frame::Kind kind, std::string_view text) {
  bytes += static_cast<char>(kind);
  append_little_endian(bytes, text.size(), 4);
  bytes += text;
}

std::optional<Frame> take_frame(std::string& bytes) {
  if (bytes.size() < kHeaderSize) return std::nullopt;
  const auto size = static_cast<std::size_t>(little_endian(bytes, 1, 4));
  if (size > kLargestText) throw Failure("what the detached session sent is damaged");
  if (bytes.size() < kHeaderSize + size) return std::nullopt;
  Frame frame{static_cast<Frame::Kind>(bytes[0]), bytes.substr(kHeaderSize, size)};
  bytes.erase(0, kHeaderSize + size);
  return frame;
}

}  // namespace tapvm::loader
