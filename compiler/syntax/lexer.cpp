// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/syntax/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "compiler/diagnostics/text.hpp"
#include "compiler/syntax/limits.hpp"

namespace tapvm {
namespace {

// A longer symbol comes before any that it starts with.
constexpr std::string_view kLongSymbols[] = {
    "<<<", "<<=", ">>=", ">>>", "<<", ">>", "<=", ">=", "==", "!=", "=~", "!~", "&&", "||", "++",
    "--",  "->",  "+=",  "-=",  "*=", "/=", "%=", "&=", "|=", "^=", ".=", "%(", "%?", "%:", "%)"};
constexpr std::string_view kSeparators = "(){}[],;:?~";
constexpr std::string_view kOperatorStarts = "<>=!&|+-*/%^.";

// What editors and web pages leave between words: no-break, zero-width and other spaces, and the
// byte order mark. The last is Latin-1's no-break space.
constexpr std::string_view kExoticSpaces[] = {"\u00a0", "\u2002", "\u2003", "\u2007",
                                              "\u2009", "\u200b", "\u202f", "\u2060",
                                              "\u3000", "\ufeff", "\xa0"};

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' || is_digit(c);
}

void check_is_script(FileId file, std::string_view text) {
  const Location start{file, 0, 0};
  if (text.size() > limits::kScriptBytes) {
    throw CompileError(start, fmt::format("the script is larger than the limit of {} MiB",
                                          limits::kScriptBytes >> 20));
  }
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff") ||
      text.substr(0, 2).find('\0') != std::string_view::npos) {
    throw CompileError(start, "the script is in UTF-16 or UTF-32, or is not text")
        .hint("save it as UTF-8, for example with: iconv -f UTF-16 -t UTF-8");
  }
  if (text.starts_with("\x7fTVM")) {
    throw CompileError(start, "this is a compiled script").hint("run it with tapvm-run");
  }
}

class Lexer {
 public:
  // Inside an argument, every token takes `use`, the place of its `$1`.
  Lexer(FileId file, std::string_view text, const ScriptArguments& arguments, Tokens& tokens,
        std::optional<Location> use = {})
      : file_(file), text_(text), arguments_(arguments), tokens_(tokens), use_(use) {}

  void run() {
    for (skip_space(); at_ < text_.size(); skip_space()) scan_token();
  }

 private:
  char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }

  Location span(std::size_t length) const {
    return use_.value_or(
        Location{file_, static_cast<std::uint32_t>(at_), static_cast<std::uint32_t>(length)});
  }

  template <typename Predicate>
  std::size_t length_while(std::size_t length, Predicate predicate) const {
    while (predicate(peek(length))) ++length;
    return length;
  }

  std::size_t length_through(std::string_view closer, const char* what) const {
    const std::size_t found = text_.find(closer, at_ + 2);
    if (found == std::string_view::npos) {
      throw CompileError(span(2), fmt::format("this {} has no closing '{}'", what, closer));
    }
    return found + closer.size() - at_;
  }

  std::size_t space_length() const {
    const char c = peek();
    if (c == ' ' || (c >= '\t' && c <= '\r')) return 1;
    if (c == '#' || (c == '/' && peek(1) == '/')) {
      return length_while(1, [](char next) { return next != '\n' && next != '\r' && next != 0; });
    }
    if (c == '/' && peek(1) == '*') return length_through("*/", "comment");
    if ((c & 0x80) == 0) return 0;
    for (const std::string_view space : kExoticSpaces) {
      if (text_.substr(at_).starts_with(space)) return space.size();
    }
    return 0;
  }

  void skip_space() {
    while (const std::size_t length = space_length()) {
      at_ += length;
      spaced_ = true;
    }
  }

  void add(TokenKind kind, std::size_t length, std::string_view text) {
    if (tokens_.size() >= limits::kTokens) {
      throw CompileError(
          span(length),
          fmt::format("the script has more than the limit of {} tokens", limits::kTokens));
    }
    tokens_.push_back({kind, spaced_, span(length), text});
    at_ += length;
    spaced_ = false;
  }

  void add(TokenKind kind, std::size_t length) { add(kind, length, text_.substr(at_, length)); }

  void scan_token() {
    const char c = peek();
    if (!use_ && (c == '$' || c == '@') && (is_digit(peek(1)) || peek(1) == '#')) {
      scan_argument();
    } else if (is_word_character(c)) {
      add(is_digit(c) ? TokenKind::kNumber : TokenKind::kWord, length_while(1, is_word_character));
    } else if (c == '@' && is_word_character(peek(1))) {
      add(TokenKind::kAtWord, length_while(1, is_word_character));
    } else if (c == '"') {
      scan_string();
    } else if (c == '%' && peek(1) == '{') {
      scan_embedded_c();
    } else {
      scan_symbol();
    }
  }

  // It travels as a string, and those hold no NUL.
  void scan_embedded_c() {
    const std::size_t length = length_through("%}", "embedded C");
    if (const std::size_t nul = text_.substr(at_, length).find('\0'); nul < length) {
      at_ += nul;
      throw unexpected({TokenKind::kStrayCharacter, false, span(1), text_.substr(at_, 1)}, "C");
    }
    add(TokenKind::kEmbeddedC, length);
  }

  void scan_argument() {
    const bool quoted = peek() == '@';
    if (peek(1) == '#') {
      add(quoted ? TokenKind::kVerbatim : TokenKind::kNumber, 2, arguments_.count);
      return;
    }
    const std::size_t length = length_while(1, is_digit);
    std::size_t number = 0;
    std::from_chars(text_.data() + at_ + 1, text_.data() + at_ + length, number);
    if (number == 0 || number > arguments_.values.size()) {
      add(TokenKind::kMissingArgument, length);
    } else if (quoted) {
      add(TokenKind::kVerbatim, length, arguments_.values[number - 1]);
    } else {
      Lexer inner(file_, arguments_.values[number - 1], arguments_, tokens_, span(length));
      inner.spaced_ = spaced_;
      inner.run();
      at_ += length;
      spaced_ = false;
    }
  }

  void scan_string() {
    std::size_t length = 1;
    for (char c = 0; (c = peek(length)) != '"'; ++length) {
      if (at_ + length >= text_.size() || c == '\n' || c == '\r') {
        add(TokenKind::kOpenString, std::min(length, text_.size() - at_));
        return;
      }
      if (c == '\\') length += peek(length + 1) == '\r' && peek(length + 2) == '\n' ? 2 : 1;
    }
    add(TokenKind::kString, length + 1, text_.substr(at_ + 1, length - 1));
  }

  void scan_symbol() {
    const std::string_view rest = text_.substr(at_);
    if (kSeparators.find(peek()) != std::string_view::npos) {
      add(TokenKind::kSymbol, 1);
    } else if (kOperatorStarts.find(peek()) != std::string_view::npos) {
      const auto* symbol = std::find_if(
          std::begin(kLongSymbols), std::end(kLongSymbols),
          [&](std::string_view next) { return next[0] == rest[0] && rest.starts_with(next); });
      add(TokenKind::kSymbol, symbol == std::end(kLongSymbols) ? 1 : symbol->size());
    } else {
      add(TokenKind::kStrayCharacter, character_length(rest));
    }
  }

  FileId file_;
  std::string_view text_;
  const ScriptArguments& arguments_;
  Tokens& tokens_;
  std::optional<Location> use_;
  std::size_t at_ = 0;
  bool spaced_ = true;
};

}  // namespace

Tokens tokenize(FileId file, std::string_view text, const ScriptArguments& arguments) {
  check_is_script(file, text);
  Tokens tokens;
  Lexer(file, text, arguments, tokens).run();
  // The end stands just after the last token, where something may be missing.
  const Location last = tokens.empty() ? Location{file, 0, 0} : tokens.back().location;
  tokens.push_back({TokenKind::kEnd, true, {file, last.offset + last.length, 0}, {}});
  return tokens;
}

}  // namespace tapvm
