// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "compiler/syntax/token.hpp"

namespace tapvm {

// Reads a run of tokens, and then kEnd for ever. Whatever is expected and missing is thrown.
class Cursor {
 public:
  explicit Cursor(std::span<const Token> tokens);

  const Token& peek(std::size_t ahead = 0) const {
    return at_ + ahead < tokens_.size() ? tokens_[at_ + ahead] : end_;
  }
  bool at(std::string_view spelling) const { return peek().is(spelling); }
  bool at_end() const { return peek().kind == TokenKind::kEnd; }

  const Token& take();
  bool accept(std::string_view spelling);
  const Token& expect(std::string_view spelling);
  // A word that is neither a keyword nor a `$variable`. `what` says what it would name.
  const Token& expect_name(std::string_view what);
  // With an optional minus sign.
  std::int64_t expect_number();
  // Adjacent literals are joined. As in C, the string ends at a NUL.
  std::string expect_string();

  std::size_t position() const { return at_; }
  std::span<const Token> since(std::size_t start) const {
    return tokens_.subspan(start, at_ - start);
  }

 private:
  std::span<const Token> tokens_;
  Token end_;
  std::size_t at_ = 0;
};

bool is_name(const Token& token);

}  // namespace tapvm
