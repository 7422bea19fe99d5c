// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "loader/base/descriptor.hpp"

namespace tapvm::loader {

// Stands for 127.0.0.1, and ::1 where the machine has it.
constexpr char kLoopback[] = "localhost";

struct Listener {
  Descriptor socket;
  std::string place;  // "127.0.0.1:9900", "[::1]:9900"
};

// Listens at each of the IP addresses, or throws. Port 0 takes a free one, the same for all.
std::vector<Listener> listen_at(const std::vector<std::string>& addresses, std::uint16_t port);

}  // namespace tapvm::loader
