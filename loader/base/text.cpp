// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/base/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "loader/base/failure.hpp"

namespace tapvm::loader {

namespace {

// The length of the printable character that starts `text`, or 0 if there is none.
std::size_t printable_length(std::string_view text) {
  const auto [code, length] = first_character(text);
  const bool control = (code < ' ' && code != '\t') || (code >= 0x7f && code < 0xa0);
  return control ? 0 : length;
}

}  // namespace

std::string printable(std::string_view text) {
  const auto is_plain = [](char byte) { return byte >= ' ' && byte <= '~'; };
  std::string result(text.begin(), std::ranges::find_if_not(text, is_plain));
  text.remove_prefix(result.size());
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    if (length != 0) {
      result += text.substr(0, length);
    } else if (text[0] == '\n') {
      result += "\n  ";
    } else {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    }
    text.remove_prefix(length != 0 ? length : 1);
  }
  return result;
}

std::optional<std::uint64_t> parse_digits(std::string_view text, int base) {
  std::uint64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value, base);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  const auto magnitude = hexadecimal ? parse_digits(text.substr(2), 16)
                                     : parse_digits(text, text.starts_with('0') ? 8 : 10);
  if (!magnitude || (negative && *magnitude > std::uint64_t{1} << 63)) return std::nullopt;
  return static_cast<std::int64_t>(negative ? 0 - *magnitude : *magnitude);
}

std::uint32_t parse_option_number(std::string_view flag, std::string_view text, std::uint32_t low,
                                  std::uint32_t high) {
  const auto value = parse_digits(text, 10);
  if (!value || *value < low || *value > high) {
    throw Failure(
        fmt::format("{} takes a whole number from {} to {}, not '{}'", flag, low, high, text));
  }
  return static_cast<std::uint32_t>(*value);
}

std::string count_of(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string result;
  for (const std::string& part : parts) {
    if (&part != parts.data()) result += separator;
    result += part;
  }
  return result;
}

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> parts;
  std::size_t start = text.find_first_not_of(separators);
  while (start != std::string_view::npos) {
    const std::size_t end = text.find_first_of(separators, start);
    parts.emplace_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return parts;
}

void append_little_endian(std::string& bytes, std::uint64_t value, std::size_t size) {
  for (std::size_t i = 0; i < size; ++i) bytes += static_cast<char>(value >> (8 * i));
}

std::uint64_t little_endian(std::string_view bytes, std::size_t offset, std::size_t size) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < size; ++i) {
    value |= std::uint64_t{static_cast<unsigned char>(bytes[offset + i])} << (8 * i);
  }
  return value;
}

}  // namespace tapvm::loader
