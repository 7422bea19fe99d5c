// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>

namespace tapvm {

enum class SiteKind : std::uint8_t {
  kBegin,
  kEnd,
  kError,
  kNever,  // Checked like any other, but left out of the program.
  kTimer,
  kJiffies,
  kKprobe,
  kKretprobe,
};

// One place or event at which a handler runs.
struct Site {
  SiteKind kind = SiteKind::kNever;

  std::int64_t sequence = 0;  // begin, end, error: lower runs first; then in the order of sites.

  std::uint64_t interval = 0;  // Nanoseconds for kTimer, ticks for kJiffies.
  std::uint64_t randomize = 0;

  std::string module{};  // kKprobe, kKretprobe; "" is the kernel itself.
  std::string symbol{};
  std::int64_t offset = 0;
  std::uint32_t max_active = 0;  // kKretprobe; 0 asks for the default.

  std::string point{};     // pp(): the resolved probe point.
  std::string name{};      // pn(): as the script named it, wildcards expanded. Sema sets it.
  std::string function{};  // ppfunc()
};

}  // namespace tapvm
