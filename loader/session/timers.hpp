// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "bytecode/format/image.h"
#include "loader/base/descriptor.hpp"

namespace tapvm::loader {

// When each timer site of the user-space runtime is due. A process is often scheduled late, so
// late periods are made up, in order; only those over a second late are given up.
class Timers {
 public:
  struct Tick {
    u32 site;
    u32 missed;  // Periods given up before this one.
  };

  Timers() = default;
  // The sites must be verified.
  Timers(std::span<const tvm_site> sites, Clock::time_point start);

  Deadline next_due() const;
  // The earliest tick that is due at `now`.
  std::optional<Tick> take_due(Clock::time_point now);

 private:
  struct Timer {
    u32 site;
    std::int64_t period;
    std::int64_t spread;
    Clock::time_point due;
  };

  Clock::duration next_interval(const Timer& timer);

  std::vector<Timer> timers_;
  unsigned short random_[3] = {};
};

}  // namespace tapvm::loader
