// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

#include "loader/base/descriptor.hpp"
#include "loader/base/messages.hpp"

namespace tapvm::loader {

// While it lives, a terminal shows what is being done and for how long. Work that ends within a
// second shows nothing. It may own a thread, so it must be gone before a daemon is forked.
class Progress {
 public:
  Progress(Messages& messages, std::string activity);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // Adds a bar, for work whose size is known.
  void advance(std::uint64_t done, std::uint64_t total, std::string_view subject = {});

 private:
  void run();
  std::string line(Clock::duration elapsed);

  Messages& messages_;
  std::string activity_;
  std::optional<Bell> finished_;
  std::thread thread_;

  std::mutex mutex_;
  std::optional<unsigned> percent_;
  std::string subject_;
};

}  // namespace tapvm::loader
