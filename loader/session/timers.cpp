// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/session/timers.hpp"

#include <algorithm>
#include <cstdlib>

namespace tapvm::loader {

namespace {

constexpr std::chrono::seconds kMostLateness{1};
// About 70 years, which keeps every sum of times in range.
constexpr std::int64_t kLongestPeriod = std::int64_t{1} << 61;

constexpr auto kSooner = [](const auto& one, const auto& other) { return one.due < other.due; };

}  // namespace

Timers::Timers(std::span<const tvm_site> sites, Clock::time_point start) {
  random_[1] = static_cast<unsigned short>(start.time_since_epoch().count());
  for (u32 index = 0; index < sites.size(); ++index) {
    const tvm_site& site = sites[index];
    if (site.kind != TVM_PROBE_TIMER) continue;
    const std::int64_t period = std::clamp<std::int64_t>(site.amount, 1, kLongestPeriod);
    Timer timer{index, period, std::clamp<std::int64_t>(site.spread, 0, period), start};
    timer.due += next_interval(timer);
    timers_.push_back(timer);
  }
}

Deadline Timers::next_due() const {
  if (timers_.empty()) return std::nullopt;
  return std::min_element(timers_.begin(), timers_.end(), kSooner)->due;
}

std::optional<Timers::Tick> Timers::take_due(Clock::time_point now) {
  const auto timer = std::min_element(timers_.begin(), timers_.end(), kSooner);
  if (timer == timers_.end() || timer->due > now) return std::nullopt;

  const std::chrono::nanoseconds period(timer->period);
  const std::int64_t missed = now - timer->due > kMostLateness ? (now - timer->due) / period : 0;
  timer->due += missed * period + next_interval(*timer);
  return Tick{timer->site, static_cast<u32>(std::min<std::int64_t>(missed, UINT32_MAX))};
}

Clock::duration Timers::next_interval(const Timer& timer) {
  const double jitter = (2 * ::erand48(random_) - 1) * static_cast<double>(timer.spread);
  return std::chrono::nanoseconds(
      std::max<std::int64_t>(timer.period + static_cast<std::int64_t>(jitter), 1));
}

}  // namespace tapvm::loader
