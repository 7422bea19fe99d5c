// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// What a daemon and `tapvm-run` say to each other. The client sends single bytes. The daemon sends
// frames, the first being a greeting; the file that an ended session leaves holds the same frames.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "loader/base/frames.hpp"

namespace tapvm::loader {

enum class Order : char {
  kAttach = 'a',  // A connection starts with this,
  kRemove = 'r',  // or with this: stop the script and discard its output.
  kStop = 's',
  kDetach = 'd',
};

struct Frame {
  enum Kind : char {
    kGreeting = 'g',
    kOutput = 'o',
    kMessage = 'm',  // Lines for standard error.
    kJson = 'j',     // Follows the greeting if output and messages are JSON already.
    kBusy = 'b',     // Each of the rest is the last frame.
    kDetached = 'd',
    kEnded = 'e',  // One byte: the exit status.
  };

  Kind kind;
  std::string text;
};

// Names the version of the protocol and of the file.
inline constexpr std::string_view kGreeting = "tapvm session 1";

inline std::optional<Frame> take_frame(std::string& bytes) {
  std::optional<RawFrame> frame = take_raw_frame(bytes, "the detached session");
  if (!frame) return std::nullopt;
  return Frame{static_cast<Frame::Kind>(frame->kind), std::move(frame->text)};
}

}  // namespace tapvm::loader
