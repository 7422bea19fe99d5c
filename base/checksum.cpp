// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/checksum.hpp"

#include <zlib.h>

namespace tapvm::base {

std::uint32_t checksum(std::string_view bytes) {
  return static_cast<std::uint32_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

}  // namespace tapvm::base
