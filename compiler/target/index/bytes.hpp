// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/leb128.hpp"
#include "compiler/target/model/error.hpp"

namespace tapvm::target {

/// Builds a record out of LEB128 numbers and counted text.
class ByteWriter {
 public:
  ByteWriter& number(std::uint64_t value) {
    base::append_leb128(bytes_, value);
    return *this;
  }
  /// Zigzag, so that small negative numbers are short too.
  ByteWriter& difference(std::uint64_t value) { return number((value << 1) ^ (0 - (value >> 63))); }
  ByteWriter& text(std::string_view value) { return number(value.size()).raw(value); }
  ByteWriter& raw(std::string_view value) {
    bytes_.append(value);
    return *this;
  }
  /// Little-endian.
  ByteWriter& fixed(std::uint64_t value, unsigned size) {
    for (unsigned i = 0; i < size; ++i) bytes_.push_back(static_cast<char>(value >> (8 * i)));
    return *this;
  }

  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

/// Reads what a ByteWriter wrote. Going past the end throws an Error that calls the file damaged.
class ByteReader {
 public:
  /// `file` says what is being read, as in "the index x", and must outlive the reader.
  ByteReader(std::string_view bytes, const std::string& file) : bytes_(bytes), file_(file) {}

  std::uint64_t number() {
    constexpr std::size_t kLongest = 10;
    const auto [value, length] = base::first_leb128(bytes_.substr(0, kLongest));
    if (length == 0) fail();
    bytes_.remove_prefix(length);
    return value;
  }
  std::uint64_t difference() {
    const std::uint64_t value = number();
    return (value >> 1) ^ (0 - (value & 1));
  }
  /// A number that must be below `limit`.
  std::uint32_t below(std::uint64_t limit) {
    const std::uint64_t value = number();
    if (value >= limit) fail();
    return static_cast<std::uint32_t>(value);
  }
  /// How many items follow, each of at least one byte.
  std::size_t count() { return below(bytes_.size()); }
  std::string_view text() { return raw(number()); }
  std::string_view raw(std::uint64_t size) {
    if (size > bytes_.size()) fail();
    const std::string_view value = bytes_.substr(0, static_cast<std::size_t>(size));
    bytes_.remove_prefix(value.size());
    return value;
  }
  std::uint64_t fixed(unsigned size) {
    std::uint64_t value = 0;
    const std::string_view bytes = raw(size);
    for (unsigned i = size; i-- > 0;) value = value << 8 | static_cast<std::uint8_t>(bytes[i]);
    return value;
  }

  [[nodiscard]] bool at_end() const { return bytes_.empty(); }
  [[noreturn]] void fail() const { throw Error(file_ + " is corrupt: a record is malformed"); }

 private:
  std::string_view bytes_;
  const std::string& file_;
};

}  // namespace tapvm::target
