// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/diagnostics/diagnostic.hpp"

namespace tapvm {

enum class TokenKind : std::uint8_t {
  kEnd,
  kWord,      // An identifier or keyword, or `$name`.
  kAtWord,    // `@name`: an operator, a macro or a macro's parameter.
  kNumber,    // Not yet checked.
  kString,    // What stands between the quotes, escapes and all.
  kVerbatim,  // A string that has no escapes: `@1`.
  kSymbol,
  kEmbeddedC,
  // Faults, which count only if the preprocessor lets them through.
  kStrayCharacter,
  kOpenString,
  kMissingArgument,
};

// The text is a view of the source or of a script argument.
struct Token {
  TokenKind kind = TokenKind::kEnd;
  bool spaced = false;  // White space or a comment comes before it.
  Location location;
  std::string_view text;

  bool is(std::string_view spelling) const {
    return text == spelling &&
           (kind == TokenKind::kSymbol || kind == TokenKind::kWord || kind == TokenKind::kAtWord);
  }
  bool is_string() const { return kind == TokenKind::kString || kind == TokenKind::kVerbatim; }
};

using Tokens = std::vector<Token>;

// Says what was `expected` in place of `token`; or, if the token is itself a fault, what that is.
CompileError unexpected(const Token& token, std::string_view expected);

// Wraps above 2^63. Throws unless `token` is a number of at most 64 bits.
std::int64_t number_value(const Token& token);
std::string string_value(const Token& token);

}  // namespace tapvm
