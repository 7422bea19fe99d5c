// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/descriptor.hpp"

namespace tapvm::loader {

using base::Descriptor;

struct Pipe {
  Pipe();
  Descriptor read_end;
  Descriptor write_end;
};

// Wakes a thread that polls its descriptor. Ringing is safe in a signal handler.
class Bell {
 public:
  Bell();
  int descriptor() const { return event_.get(); }
  void ring() const;
  void silence() const;

 private:
  Descriptor event_;
};

using Clock = std::chrono::steady_clock;
using Deadline = std::optional<Clock::time_point>;

struct Watch {
  int descriptor;  // Ignored if negative.
  short events;
};

// Sleeps until a watch is ready, the deadline passes or a signal is handled.
// Bit N of the result is set if watch N is ready.
unsigned wait_for(std::initializer_list<Watch> watches, Deadline deadline = {});

// Writes all of `bytes` or throws. `name` is for the message.
void write_all(int descriptor, std::string_view bytes, const std::string& name);

// Appends up to `most` bytes to `bytes`. False at the end of the input.
bool read_some(int descriptor, std::string& bytes, std::size_t most, const std::string& name);

}  // namespace tapvm::loader
