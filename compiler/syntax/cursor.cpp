// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/syntax/cursor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bytecode/isa/arithmetic.h"

namespace tapvm {
namespace {

// `limit`, `long`, `private` and `string` are special only where the grammar looks for them.
constexpr std::string_view kKeywords[] = {
    "break",  "catch", "continue", "delete", "else",  "for",    "foreach", "function",
    "global", "if",    "in",       "next",   "probe", "return", "try",     "while"};

}  // namespace

bool is_name(const Token& token) {
  return token.kind == TokenKind::kWord && !token.text.starts_with('$') &&
         std::find(std::begin(kKeywords), std::end(kKeywords), token.text) == std::end(kKeywords);
}

Cursor::Cursor(std::span<const Token> tokens) : tokens_(tokens) {
  if (!tokens.empty()) end_.location = tokens.back().location;
}

const Token& Cursor::take() {
  const Token& token = peek();
  if (!at_end()) ++at_;
  return token;
}

bool Cursor::accept(std::string_view spelling) {
  if (!at(spelling)) return false;
  ++at_;
  return true;
}

const Token& Cursor::expect(std::string_view spelling) {
  if (!at(spelling)) throw unexpected(peek(), fmt::format("'{}'", spelling));
  return take();
}

const Token& Cursor::expect_name(std::string_view what) {
  if (!is_name(peek())) throw unexpected(peek(), fmt::format("the name of {}", what));
  return take();
}

std::int64_t Cursor::expect_number() {
  const bool negative = accept("-");
  const std::int64_t value = number_value(take());
  return negative ? tvm_sub(0, value) : value;
}

std::string Cursor::expect_string() {
  std::string value = string_value(take());
  while (peek().is_string()) value += string_value(take());
  value.resize(std::min(value.size(), value.find('\0')));
  return value;
}

}  // namespace tapvm
