// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/base/frames.hpp"

#include "loader/base/failure.hpp"
#include "loader/base/text.hpp"

namespace tapvm::loader {

namespace {

constexpr std::size_t kHeaderSize = 5;
constexpr std::size_t kLargestText = std::size_t{16} << 20;

}  // namespace

void append_frame(std::string& bytes, char kind, std::string_view text) {
  bytes += kind;
  append_little_endian(bytes, text.size(), 4);
  bytes += text;
}

std::optional<RawFrame> take_raw_frame(std::string_view& bytes, std::string_view sender) {
  if (bytes.size() < kHeaderSize) return std::nullopt;
  const auto size = static_cast<std::size_t>(little_endian(bytes, 1, 4));
  if (size > kLargestText) throw Failure("what " + std::string(sender) + " sent is damaged");
  if (bytes.size() < kHeaderSize + size) return std::nullopt;
  const RawFrame frame{bytes[0], bytes.substr(kHeaderSize, size)};
  bytes.remove_prefix(kHeaderSize + size);
  return frame;
}

}  // namespace tapvm::loader
