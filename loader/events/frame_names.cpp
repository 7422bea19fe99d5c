// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/events/frame_names.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "loader/base/text.hpp"

namespace tapvm::loader {

std::string frame_named(std::string_view name) {
  std::string frame;
  for (const char byte : name) {
    if (byte == ';' || byte == '\\' || byte == '\n' || byte == '\t' ||
        (byte == ' ' && frame.empty())) {
      frame += fmt::format("\\x{:02x}", static_cast<int>(byte));
    } else {
      frame += byte;
    }
  }
  return frame.empty() ? kUnknownFrame : printable(frame);
}

std::string frame_of_file(std::string_view path) {
  const std::string name = frame_named(path.substr(path.rfind('/') + 1));
  return name.starts_with('[') ? name : '[' + name + ']';
}

bool reads_as_stack(std::string_view stack) {
  return stack.find(';') != std::string_view::npos || stack.find(' ') == std::string_view::npos ||
         (stack.starts_with('[') && stack.ends_with(']'));
}

std::string readable_as_stack(std::string stack) {
  while (!reads_as_stack(stack)) stack.replace(stack.find(' '), 1, "\\x20");
  return stack;
}

FrameParts parts_of_frame(std::string_view frame) {
  constexpr std::pair<std::string_view, char> kEscapes[] = {
      {"\\x20", ' '}, {"\\x3b", ';'}, {"\\x5c", '\\'}};
  FrameParts parts{{}, frame.ends_with(kKernelSuffix), frame.ends_with(kGuessedSuffix)};
  if (parts.is_in_kernel) frame.remove_suffix(kKernelSuffix.size());
  if (parts.is_guessed) frame.remove_suffix(kGuessedSuffix.size());
  while (!frame.empty()) {
    const auto* escape = std::ranges::find_if(
        kEscapes, [&](const auto& each) { return frame.starts_with(each.first); });
    const bool is_escape = escape != std::end(kEscapes);
    parts.name += is_escape ? escape->second : frame.front();
    frame.remove_prefix(is_escape ? escape->first.size() : 1);
  }
  return parts;
}

std::string frame_shown_as(std::string_view name) {
  std::string frame = frame_named(name);
  constexpr std::string_view kDoubled = "\\x5cx";
  for (std::size_t at = 0; (at = frame.find(kDoubled, at)) != std::string::npos; ++at) {
    frame.replace(at, kDoubled.size(), "\\x");
  }
  return frame;
}

}  // namespace tapvm::loader
