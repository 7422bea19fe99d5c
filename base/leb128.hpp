// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace tapvm::base {

struct Leb128 {
  std::uint64_t value = 0;  ///< Its low 64 bits.
  std::size_t length = 0;   ///< 0 if the bytes end before the number does.
};

/// The number that `bytes` start with. A signed one comes in two's complement.
[[nodiscard]] inline Leb128 first_leb128(std::string_view bytes, bool is_signed = false) {
  Leb128 number;
  unsigned bits = 0;
  for (const char each : bytes) {
    const auto byte = static_cast<std::uint8_t>(each);
    ++number.length;
    if (bits < 64) {
      number.value |= std::uint64_t{byte & 0x7fU} << bits;
      bits += 7;
    }
    if (byte >= 0x80) continue;
    if (is_signed && bits < 64 && (byte & 0x40) != 0) number.value |= ~std::uint64_t{0} << bits;
    return number;
  }
  return {};
}

inline void append_leb128(std::string& bytes, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  bytes += static_cast<char>(value);
}

}  // namespace tapvm::base
