// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/commands/tapvm/editor/channel.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <utility>

#include "compiler/compiler.hpp"
#include "loader/base/files.hpp"

namespace tapvm::loader {

namespace {

constexpr std::size_t kLongestHeader = 4096;
// JSON may spell a byte of the script with six.
constexpr std::size_t kLongestBody = 8 * kMaxScriptBytes;

// The last one counts, since the rest of a message with a wrong length may come before it.
std::optional<std::size_t> length_in(std::string header) {
  constexpr std::string_view kName = "content-length:";
  for (char& letter : header)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const std::size_t name = header.rfind(kName);
  if (name == std::string::npos) return std::nullopt;
  const std::size_t digits =
      std::min(header.find_first_not_of(' ', name + kName.size()), header.size());
  std::size_t length = 0;
  const auto read = std::from_chars(header.data() + digits, header.data() + header.size(), length);
  return read.ec == std::errc() ? std::optional(length) : std::nullopt;
}

}  // namespace

bool EditorChannel::fill() {
  std::array<char, 65536> block{};
  ssize_t size = 0;
  do {
    size = ::read(STDIN_FILENO, block.data(), block.size());
  } while (size < 0 && errno == EINTR);
  if (size > 0) buffer_.append(block.data(), size);
  return size > 0;
}

std::optional<std::size_t> EditorChannel::read_header() {
  constexpr std::string_view kEnd = "\r\n\r\n";
  while (true) {
    if (const std::size_t end = buffer_.find(kEnd); end != std::string::npos) {
      const std::optional<std::size_t> length = length_in(buffer_.substr(0, end));
      buffer_.erase(0, end + kEnd.size());
      if (length) return length;
      continue;
    }
    if (buffer_.size() > kLongestHeader) buffer_.erase(0, buffer_.size() - kLongestHeader);
    if (!fill()) return std::nullopt;
  }
}

std::optional<std::string> EditorChannel::receive() {
  std::optional<std::size_t> length = read_header();
  if (!length) return std::nullopt;
  const bool is_kept = *length <= kLongestBody;
  while (buffer_.size() < *length) {
    if (!is_kept) *length -= std::exchange(buffer_, {}).size();
    if (!fill()) return std::nullopt;
  }
  std::string body = is_kept ? buffer_.substr(0, *length) : "";
  buffer_.erase(0, *length);
  return body;
}

bool EditorChannel::has_input() const {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  return !buffer_.empty() || (::poll(&input, 1, 0) > 0 && (input.revents & POLLIN) != 0);
}

void EditorChannel::send(std::string_view body) {
  write_standard_output(fmt::format("Content-Length: {}\r\n\r\n{}", body.size(), body));
}

}  // namespace tapvm::loader
