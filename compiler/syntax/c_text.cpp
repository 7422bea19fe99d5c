// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/syntax/c_text.hpp"

#include <fmt/core.h>

namespace tapvm {
namespace {

constexpr std::size_t kLongestComment = 120;
constexpr std::size_t kLongestWord = 40;

bool is_printable(char byte) {
  return byte >= ' ' && byte <= '~';
}

std::string octal(char byte) {
  return fmt::format("\\{:03o}", static_cast<unsigned char>(byte));
}

}  // namespace

std::string c_comment(std::string_view text) {
  std::string body;
  char last = ' ';
  for (const char byte : text.substr(0, kLongestComment)) {
    const bool pairs = (last == '*' && byte == '/') || (last == '/' && byte == '*') ||
                       (last == '?' && byte == '?');
    if (byte == '\n') {
      body += "\\n";
    } else if (pairs || !is_printable(byte)) {
      body += octal(byte);
    } else {
      body += byte;
    }
    last = byte;
  }
  return fmt::format("/* {}{} */", body, text.size() > kLongestComment ? "..." : "");
}

std::string c_string(std::string_view text) {
  std::string body;
  for (const char byte : text) {
    const bool plain = is_printable(byte) && byte != '"' && byte != '\\' && byte != '?';
    body += plain ? std::string(1, byte) : octal(byte);
  }
  return fmt::format("\"{}\"", body);
}

std::string c_word(std::string_view text) {
  std::string word(text.substr(0, kLongestWord));
  for (char& byte : word) {
    const bool kept = (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
                      (byte >= '0' && byte <= '9');
    if (!kept) byte = '_';
  }
  return word;
}

std::string c_integer(std::int64_t value) {
  if (value == INT64_MIN) return "S64_MIN";
  return fmt::format("{}{}", value, value < INT32_MIN || value > INT32_MAX ? "LL" : "");
}

}  // namespace tapvm
