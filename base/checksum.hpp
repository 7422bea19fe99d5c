// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string_view>

namespace tapvm::base {

/// The CRC-32 of zlib and Ethernet.
[[nodiscard]] std::uint32_t checksum(std::string_view bytes);

}  // namespace tapvm::base
