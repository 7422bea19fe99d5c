// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

namespace tapvm::loader {

enum class RemotePrefix : std::uint8_t { kNone, kNumber, kHost };

struct RemoteOptions {
  std::vector<std::string> addresses;
  RemotePrefix prefix = RemotePrefix::kNone;
  std::string command;                // --remote-command
  std::chrono::seconds patience{30};  // --remote-timeout
};

}  // namespace tapvm::loader
