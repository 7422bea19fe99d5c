// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <fmt/core.h>
#include <zlib.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace tapvm::loader {

// Tells whether two machines have the same bytes. It guards against change, not against forgery.
class Fingerprint {
 public:
  Fingerprint& add(std::string_view bytes) {
    const auto* data = reinterpret_cast<const Bytef*>(bytes.data());
    // A CRC alone cannot tell apart two files whose parts each end in their own CRC.
    crc_ = ::crc32_z(crc_, data, bytes.size());
    adler_ = ::adler32_z(adler_, data, bytes.size());
    size_ += bytes.size();
    return *this;
  }

  std::string text() const { return fmt::format("{} {:x} {:x}", size_, crc_, adler_); }

 private:
  std::uint64_t size_ = 0;
  uLong crc_ = 0;
  uLong adler_ = 1;
};

}  // namespace tapvm::loader
