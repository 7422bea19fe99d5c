// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/utf8.hpp"

namespace tapvm::loader {

using base::Character;
using base::first_character;

// Makes any bytes safe for a terminal or a log. Control characters and bytes that are not UTF-8
// become \xNN, and lines after the first are indented, so that none can pass for a message.
std::string printable(std::string_view text);

// Digits and nothing else.
std::optional<std::uint64_t> parse_digits(std::string_view text, int base);

// A C integer: decimal, 0x hexadecimal or 0 octal, with an optional sign. Values up to 2^64 - 1
// wrap, as they do in scripts.
std::optional<std::int64_t> parse_integer(std::string_view text);

// The decimal value of the option `flag`. Throws unless it lies in [low, high].
std::uint32_t parse_option_number(std::string_view flag, std::string_view text, std::uint32_t low,
                                  std::uint32_t high);

// "1 hit", "2 hits".
std::string count_of(std::uint64_t count, std::string_view noun);

std::string join(const std::vector<std::string>& parts, std::string_view separator);
// The parts that are not empty.
std::vector<std::string> split(std::string_view text, std::string_view separators);

// The text of a fixed-size C field, which need not hold a NUL.
template <std::size_t kSize>
std::string_view field_text(const char (&field)[kSize]) {
  const std::string_view whole(field, kSize);
  return whole.substr(0, whole.find('\0'));
}

void append_little_endian(std::string& bytes, std::uint64_t value, std::size_t size);
std::uint64_t little_endian(std::string_view bytes, std::size_t offset, std::size_t size);

}  // namespace tapvm::loader
