// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/syntax/token.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace tapvm {
namespace {

constexpr std::size_t kShownBytes = 60;

struct Lookalike {
  std::string_view characters;  // In UTF-8 and in Windows-1252, each between spaces.
  const char* name;
  char plain;
};

constexpr Lookalike kLookalikes[] = {
    {" \u201c \u201d \u201e \u00ab \u00bb \x93 \x94 \x84 ", "curly quote", '"'},
    {" \u2018 \u2019 \x91 \x92 ", "curly single quote", '"'},
    {" \u2010 \u2011 \u2013 \u2014 \u2212 \x96 \x97 ", "typographic dash", '-'},
};

CompileError stray_character(const Token& token) {
  for (const Lookalike& lookalike : kLookalikes) {
    if (lookalike.characters.find(fmt::format(" {} ", token.text)) != std::string_view::npos) {
      return CompileError(token.location, fmt::format("{} outside a string", lookalike.name))
          .hint(fmt::format("word processors and web pages put these in; type a plain {} instead",
                            lookalike.plain));
    }
  }
  if (token.text == "'") {
    return CompileError(token.location, "stray single quote").hint("strings take double quotes");
  }
  if (token.text == "\033") {
    return CompileError(token.location, "terminal escape code outside a string")
        .hint("copy the script again as plain text, without its colours");
  }
  const auto byte = static_cast<unsigned char>(token.text.front());
  if (byte == 0) {
    return CompileError(token.location, "NUL byte in the script")
        .hint("the file is damaged, or is not text; remove them with: tr -d '\\0'");
  }
  const bool readable = token.text.size() > 1 || (byte > ' ' && byte < 0x7f);
  return CompileError(token.location, readable ? fmt::format("stray character '{}'", token.text)
                                               : fmt::format("stray byte {:#04x}", byte))
      .hint(byte < 0x80 ? "" : "only strings and comments may hold characters outside ASCII");
}

std::string describe(const Token& token) {
  if (token.kind == TokenKind::kEnd) return "the end of the script";
  if (token.kind == TokenKind::kEmbeddedC) return "embedded C";
  if (token.is_string()) return "a string";
  return fmt::format("'{}'", token.text.substr(0, kShownBytes));
}

// Takes up to `most` digits from the front of `text`.
char take_code(std::string_view& text, int base, std::size_t most) {
  unsigned code = 0;
  const char* end = text.data() + std::min(most, text.size());
  text.remove_prefix(std::from_chars(text.data(), end, code, base).ptr - text.data());
  return static_cast<char>(code);
}

// `text` starts just after a backslash.
void take_escape(std::string_view& text, std::string& value) {
  constexpr std::string_view kLetters = "abtnvfr";
  const char first = text.front();
  if (first >= '0' && first <= '7') {
    value += take_code(text, 8, 3);
    return;
  }
  text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  if (first == 'x' && text.find_first_of("0123456789abcdefABCDEF") == 0) {
    value += take_code(text, 16, 2);
  } else if (const std::size_t letter = kLetters.find(first); letter != std::string_view::npos) {
    value += static_cast<char>('\a' + letter);
  } else if (first != '\n' && first != '\r') {
    value += first;
  }
}

}  // namespace

CompileError unexpected(const Token& token, std::string_view expected) {
  switch (token.kind) {
    case TokenKind::kStrayCharacter:
      return stray_character(token);
    case TokenKind::kOpenString:
      return CompileError(token.location, "this string has no closing quote on its line")
          .hint(token.text.find("\u201d") == std::string_view::npos
                    ? "end it with \", and write a line break as \\n"
                    : "a curly quote does not end a string; type a plain \" instead");
    case TokenKind::kMissingArgument:
      return CompileError(token.location,
                          fmt::format("command line argument {} was not given", describe(token)))
          .hint("arguments follow the script on the command line, and count from 1");
    default:
      return {token.location, fmt::format("expected {}, but found {}", expected, describe(token))};
  }
}

std::int64_t number_value(const Token& token) {
  if (token.kind != TokenKind::kNumber) throw unexpected(token, "a number");
  std::string_view digits = token.text;
  int base = digits.starts_with('0') ? 8 : 10;
  if (digits.starts_with("0x") || digits.starts_with("0X")) {
    base = 16;
    digits.remove_prefix(2);
  }
  std::uint64_t value = 0;
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value, base);
  if (error == std::errc::result_out_of_range) {
    throw CompileError(token.location,
                       fmt::format("the number {} does not fit in 64 bits", describe(token)));
  }
  if (error != std::errc() || stop != end) {
    throw CompileError(token.location, fmt::format("invalid number {}", describe(token)))
        .hint("write it in decimal (42), octal (052) or hexadecimal (0x2a), with no suffix");
  }
  return static_cast<std::int64_t>(value);
}

std::string string_value(const Token& token) {
  if (!token.is_string()) throw unexpected(token, "a string literal");
  if (token.kind == TokenKind::kVerbatim) return std::string(token.text);
  std::string value;
  std::string_view rest = token.text;
  for (std::size_t slash = 0; (slash = rest.find('\\')) != std::string_view::npos;) {
    value += rest.substr(0, slash);
    rest.remove_prefix(slash + 1);
    take_escape(rest, value);
  }
  return value += rest;
}

}  // namespace tapvm
