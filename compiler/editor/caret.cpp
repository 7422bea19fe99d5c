// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/editor/caret.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "compiler/assist/outline.hpp"

namespace tapvm::editor {
namespace {

using Wants = Caret::Wants;
using TokenSpan = std::span<const Token>;

constexpr std::size_t kLongestChain = 256;  // In tokens.
constexpr unsigned kMostAssignments = 16;

std::size_t end_of(const Token& token) {
  return token.location.offset + token.location.length;
}

bool is_word(const Token& token) {
  return token.kind == TokenKind::kWord || token.kind == TokenKind::kAtWord;
}

int nesting_change(const Token& token) {
  return (token.is("(") || token.is("[") ? 1 : 0) - (token.is(")") || token.is("]") ? 1 : 0);
}

// The chain such as `@cast(p, "t")->a[1]->b` with which the tokens end; empty if there is none.
TokenSpan chain_at_end(TokenSpan tokens) {
  std::size_t start = tokens.size();
  while (start > 0) {
    if (nesting_change(tokens[start - 1]) < 0) {
      int depth = 0;
      do {
        depth += nesting_change(tokens[--start]);
      } while (depth != 0 && start > 0);
      // A bracket after a space, as in `if (x)` and `return (x)`, starts the chain.
      if (tokens[start].is("(") &&
          (start == 0 || !is_word(tokens[start - 1]) || tokens[start].spaced))
        break;
    } else if (is_word(tokens[start - 1])) {
      if (--start == 0 || !tokens[start - 1].is("->")) break;
      --start;
    } else {
      return {};
    }
  }
  return tokens.subspan(start);
}

// The same with which they start, perhaps after `&`.
TokenSpan chain_at_start(TokenSpan tokens) {
  tokens = tokens.first(std::min(tokens.size(), kLongestChain));
  std::size_t end = !tokens.empty() && tokens[0].is("&") ? 1 : 0;
  if (end == tokens.size() || !is_word(tokens[end++])) return {};
  for (int depth = 0; end < tokens.size(); ++end) {
    const bool goes_on =
        nesting_change(tokens[end]) > 0 || tokens[end].is("->") || tokens[end - 1].is("->");
    if (depth == 0 && !goes_on) break;
    depth += nesting_change(tokens[end]);
  }
  return tokens.first(end);
}

class CaretFinder {
 public:
  CaretFinder(std::string_view script, std::size_t offset)
      : before_(script.substr(0, offset)), all_(assist::tokens_of(before_)), tokens_(all_) {
    caret_.start = offset;
  }

  Caret find() && {
    if (is_in_comment()) return caret_;
    const bool is_in_string = !tokens_.empty() && tokens_.back().kind == TokenKind::kOpenString &&
                              end_of(tokens_.back()) == before_.size();
    const std::vector<assist::Declared> declarations = assist::outline(before_);
    take_word(is_in_string);
    if (!declarations.empty()) caret_.declaration = declarations.back().start;
    while (!tokens_.empty() && tokens_.front().location.offset < caret_.declaration)
      tokens_ = tokens_.subspan(1);

    const std::size_t body = body_start();
    if (!tokens_.empty() && tokens_.front().is("probe") && body == tokens_.size()) {
      find_in_point(is_in_string);
    } else if (!is_in_string) {
      find_in_body(body);
    }
    return std::move(caret_);
  }

 private:
  std::string_view text_of(TokenSpan tokens) const {
    if (tokens.empty()) return {};
    const std::size_t start = tokens.front().location.offset;
    return before_.substr(start, end_of(tokens.back()) - start);
  }

  // A word written here would not be the last token.
  bool is_in_comment() const {
    const std::string longer = std::string(before_) + " x";
    const Tokens tokens = assist::tokens_of(longer);
    return tokens.empty() || end_of(tokens.back()) != longer.size();
  }

  void take_word(bool is_in_string) {
    if (tokens_.empty() || end_of(tokens_.back()) != before_.size()) return;
    const Token& last = tokens_.back();
    if (!is_in_string && !is_word(last) && last.text != "@") return;
    caret_.start = last.location.offset + (is_in_string ? 1 : 0);
    tokens_ = tokens_.first(tokens_.size() - 1);
  }

  // A brace after `.`, `,`, `=` or `probe` holds alternatives for a probe point.
  std::size_t body_start() const {
    for (std::size_t i = 1; i < tokens_.size(); ++i) {
      const Token& before = tokens_[i - 1];
      if (tokens_[i].is("%(") && tokens_.front().is("@define")) return i;
      if (tokens_[i].is("{") && !before.is(".") && !before.is(",") && !before.is("=") &&
          !before.is("probe")) {
        return i;
      }
    }
    return tokens_.size();
  }

  void find_in_point(bool is_in_string) {
    std::vector<std::string> stems{""};  // What stands before each open brace.
    for (const Token& token : tokens_.subspan(1)) {
      if (token.is("{")) {
        stems.push_back(caret_.form);
      } else if (token.is("}")) {
        if (stems.size() > 1) stems.pop_back();
      } else if (token.is(",") || token.is("=") || token.is("+=")) {
        caret_.form = stems.back();
        if (caret_.form.empty()) caret_.arguments.clear();
      } else if (token.is_string() || token.kind == TokenKind::kNumber) {
        caret_.form += token.is_string() ? "string" : "number";
        caret_.arguments[caret_.component] = token.text;
      } else {
        if (is_word(token)) caret_.component = token.text;
        caret_.form += token.text;
      }
      if (caret_.form.size() > kLongestChain) return;
    }
    if (!is_in_string) {
      if (caret_.form.empty() || caret_.form.ends_with('.')) caret_.wants = Wants::kPoint;
      return;
    }
    caret_.wants = Wants::kArgument;
    // A tracepoint's system may come first.
    const std::size_t colon = before_.find(':', caret_.start);
    if (caret_.component == "trace" && colon != std::string_view::npos) caret_.start = colon + 1;
  }

  void find_in_body(std::size_t body) {
    const TokenSpan code = tokens_.subspan(body);
    const auto count = [&](const char* symbol) {
      return std::ranges::count_if(code, [&](const Token& token) { return token.is(symbol); });
    };
    if (count("{") + count("%(") <= count("}") + count("%)")) {
      // After `function` or `global` comes a new name.
      const bool is_naming = !tokens_.empty() && code.empty() &&
                             (tokens_.back().is("function") || tokens_.back().is("global"));
      caret_.wants = is_naming ? Wants::kNothing : Wants::kDeclaration;
      return;
    }
    caret_.locals_start =
        tokens_.front().is("probe") ? code.front().location.offset : caret_.declaration;
    if (tokens_.front().is("probe")) {
      const TokenSpan head = tokens_.first(body);
      const auto is_equals = [](const Token& token) { return token.is("=") || token.is("+="); };
      const auto equals = std::ranges::find_if(head, is_equals);
      caret_.points = text_of({(equals == head.end() ? head.begin() : equals) + 1, head.end()});
    }
    caret_.wants = code.back().is("->") ? Wants::kMember : Wants::kName;
    if (caret_.wants != Wants::kMember) return;
    const TokenSpan chain = chain_at_end(code.first(code.size() - 1));
    caret_.statements = fmt::format("{0}{1}; &{1};", assignments_for(chain, code), text_of(chain));
    if (chain.empty()) caret_.wants = Wants::kNothing;
  }

  // Those that give a C type to the local variable with which a chain starts, and so on back.
  std::string assignments_for(TokenSpan chain, TokenSpan code) const {
    std::string statements;
    unsigned count = 0;
    for (std::size_t at = code.size(); !chain.empty() && count < kMostAssignments && at-- > 1;) {
      const Token& root = chain[chain.front().is("&") ? 1 : 0];
      if (!code[at].is("=") || code[at - 1].text != root.text || &code[at] > &root) continue;
      ++count;
      chain = chain_at_start(code.subspan(at + 1));
      if (!chain.empty()) statements.insert(0, fmt::format("{} = {}; ", root.text, text_of(chain)));
    }
    return statements;
  }

  std::string_view before_;
  Tokens all_;
  TokenSpan tokens_;  // Those of the declaration, up to the word.
  Caret caret_;
};

}  // namespace

Caret caret_at(std::string_view script, std::size_t offset) {
  return CaretFinder(script, offset).find();
}

}  // namespace tapvm::editor
