// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "base/leb128.hpp"
#include "compiler/target/model/location.hpp"

namespace tapvm::target {

/// Reads the numbers of an unwind table. Past the end it gives zeros, and has `overrun`.
class Cursor {
 public:
  Cursor() = default;
  explicit Cursor(std::string_view bytes, Address address = 0) : rest_(bytes), address_(address) {}

  [[nodiscard]] bool empty() const { return rest_.empty(); }
  [[nodiscard]] bool overrun() const { return overrun_; }
  [[nodiscard]] Address address() const { return address_; }

  Cursor take(std::uint64_t size) {
    const auto have = static_cast<std::size_t>(std::min<std::uint64_t>(size, rest_.size()));
    const Cursor part(rest_.substr(0, have), address_);
    overrun_ = overrun_ || have < size;
    rest_.remove_prefix(have);
    address_ += have;
    return part;
  }

  std::uint64_t fixed(unsigned size) {
    std::uint64_t value = 0;
    const std::string_view bytes = take(size).rest_;
    for (std::size_t i = bytes.size(); i-- > 0;) {
      value = value << 8 | static_cast<std::uint8_t>(bytes[i]);
    }
    return value;
  }

  std::uint8_t byte() { return static_cast<std::uint8_t>(fixed(1)); }
  std::uint64_t signed_fixed(unsigned size) { return extended(fixed(size), size * 8); }

  /// A LEB128 number; a signed one comes in two's complement.
  std::uint64_t number(bool is_signed = false) {
    const auto [value, length] = base::first_leb128(rest_, is_signed);
    take(length != 0 ? length : rest_.size() + 1);
    return value;
  }

  std::string_view text() {
    const std::string_view result = rest_.substr(0, rest_.find('\0'));
    take(result.size() + 1);
    return result;
  }

  static std::uint64_t extended(std::uint64_t value, unsigned bits) {
    return static_cast<std::uint64_t>(static_cast<std::int64_t>(value << (64 - bits)) >>
                                      (64 - bits));
  }

 private:
  std::string_view rest_;
  Address address_ = 0;
  bool overrun_ = false;
};

}  // namespace tapvm::target
