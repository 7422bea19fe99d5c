// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// What a daemon and `tapvm-run` say to each other. The client sends single bytes. The daemon sends
// frames, the first being a greeting; the file that an ended session leaves holds the same frames.

#include <string>
#include <string_view>

#include "loader/base/frames.hpp"

namespace tapvm::loader {

enum class Order : char {
  kAttach = 'a',  // A connection starts with this,
  kRemove = 'r',  // or with this: stop the script and discard its output,
  kDump = 'u',    // or with this: send the backlog, and keep it.
  kStop = 's',
  kDetach = 'd',
};

// Between the first frame and the last come those of events/wire.hpp.
enum class Signal : char {
  kGreeting = 'g',
  kJson = 'j',  // Follows the greeting if the session was started in JSON.
  kBusy = 'b',  // Each of these four is the last frame.
  kDumped = 'u',
  kDetached = 'd',
  kEnded = 'e',            // One byte: the exit status.
  kRenderedMessage = 'm',  // Only in version 1.
};

// Names the version of the protocol and of the file.
inline constexpr std::string_view kGreeting = "tapvm session 2";
// Its output is all text, which after kJson is JSON already.
inline constexpr std::string_view kFirstGreeting = "tapvm session 1";

inline void append_signal(std::string& bytes, Signal signal, std::string_view text = {}) {
  append_frame(bytes, static_cast<char>(signal), text);
}

}  // namespace tapvm::loader
