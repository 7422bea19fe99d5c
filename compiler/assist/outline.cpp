// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/assist/outline.hpp"

#include <algorithm>
#include <span>

#include "compiler/syntax/lexer.hpp"

namespace tapvm::assist {
namespace {

using Kind = Declared::Kind;
using TokenSpan = std::span<const Token>;

// A line break in the declaration becomes a space.
std::string spelling_of(TokenSpan tokens) {
  std::string text;
  for (const Token& token : tokens)
    text.append(token.spaced && !text.empty() ? " " : "").append(token.text);
  return text;
}

// Its words, of which a long one keeps the last.
std::string comment_above(std::string_view text, std::size_t offset) {
  constexpr std::size_t kLongest = 1000;
  text = text.substr(0, offset).substr(offset - std::min(offset, kLongest));
  const bool is_block = text.substr(0, text.find_last_not_of(" \t\r\n") + 1).ends_with("*/");
  if (is_block) text = text.substr(0, text.rfind("*/"));
  std::string comment;
  // The start of the declaration's own line comes first, and is nothing.
  for (bool is_first = true; !text.empty(); is_first = false) {
    std::string_view line = text.substr(text.rfind('\n') + 1);
    text.remove_suffix(std::min(line.size() + 1, text.size()));
    line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    const bool is_line =
        line.starts_with("//") || (line.starts_with('#') && !line.starts_with("#!"));
    if (!is_block && !(is_first ? line.empty() : is_line)) break;
    const std::size_t opening = is_block ? line.rfind("/*") : std::string_view::npos;
    if (opening != std::string_view::npos && opening != 0) return {};  // It follows some code.
    line.remove_prefix(std::min(line.find_first_not_of(is_block ? "/* \t" : "/# \t"), line.size()));
    if (!line.empty()) comment.insert(0, std::string(line).append(comment.empty() ? "" : " "));
    if (opening == 0) break;
  }
  return comment;
}

// No body holds these words, but as a member or a part of a probe point.
bool starts_declaration(const Token& token, const Token* before) {
  if (before != nullptr && (before->is(".") || before->is("->") || before->is("private")))
    return false;
  return token.is("probe") || token.is("function") || token.is("global") || token.is("private") ||
         token.is("@define");
}

TokenSpan up_to(TokenSpan tokens, std::initializer_list<std::string_view> ends) {
  return {tokens.begin(), std::ranges::find_if(tokens, [&](const Token& token) {
            return token.kind == TokenKind::kEmbeddedC ||
                   std::ranges::any_of(ends, [&](std::string_view end) { return token.is(end); });
          })};
}

// One for each name in a list, which goes on after each comma.
void add_each_name(Declared common, std::string_view keyword, TokenSpan names,
                   std::vector<Declared>& all) {
  constexpr std::size_t kMostDescribed = 16;
  std::size_t count = 0;
  while (!names.empty() && names.front().kind == TokenKind::kWord) {
    const TokenSpan item = up_to(names, {","});
    common.name = spelling_of(common.kind == Kind::kAlias ? item : item.first(1));
    common.signature = std::string(keyword) + ' ' + common.name;
    common.name_offset = item.front().location.offset;
    all.push_back(common);
    if (++count == kMostDescribed) common.description.clear();
    names = names.subspan(std::min(item.size() + 1, names.size()));
  }
}

void add_declaration(Declared found, TokenSpan tokens, std::vector<Declared>& all) {
  found.is_private = tokens.front().is("private");
  if (found.is_private) tokens = tokens.subspan(1);
  if (tokens.empty()) return;
  const TokenSpan rest = tokens.subspan(1);
  if (tokens.front().is("probe")) {
    const TokenSpan head = up_to(rest, {"{", "=", "+="});
    if (head.size() == rest.size() || !(rest[head.size()].is("=") || rest[head.size()].is("+="))) {
      return all.push_back(std::move(found));
    }
    found.kind = Kind::kAlias;
    add_each_name(std::move(found), "probe", head, all);
  } else if (tokens.front().is("function") || tokens.front().is("@define")) {
    if (rest.empty()) return;
    const bool is_macro = tokens.front().is("@define");
    found.kind = is_macro ? Kind::kMacro : Kind::kFunction;
    found.name = (is_macro ? "@" : "") + std::string(rest.front().text);
    found.signature = (is_macro ? "@" : "function ") + spelling_of(up_to(rest, {"{", "%("}));
    found.name_offset = rest.front().location.offset;
    all.push_back(std::move(found));
  } else {
    found.kind = Kind::kGlobal;
    add_each_name(std::move(found), "global", tokens.front().is("global") ? rest : tokens, all);
  }
}

}  // namespace

Tokens tokens_of(std::string_view text) {
  static const ScriptArguments none;
  while (!text.empty()) {
    try {
      Tokens tokens = tokenize(1, text, none);
      tokens.pop_back();
      return tokens;
    } catch (const CompileError& error) {
      text = text.substr(
          0, std::min<std::size_t>(error.diagnostic().location.offset, text.size() - 1));
    }
  }
  return {};
}

std::vector<Declared> outline(std::string_view text) {
  const Tokens tokens = tokens_of(text);
  std::vector<std::size_t> starts;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (starts_declaration(tokens[i], i == 0 ? nullptr : &tokens[i - 1])) starts.push_back(i);
  }
  starts.push_back(tokens.size());
  std::vector<Declared> all;
  for (std::size_t i = 0; i + 1 < starts.size(); ++i) {
    const std::size_t start = tokens[starts[i]].location.offset;
    const std::size_t end =
        starts[i + 1] < tokens.size() ? tokens[starts[i + 1]].location.offset : text.size();
    add_declaration({.description = comment_above(text, start), .start = start, .end = end},
                    TokenSpan(tokens).subspan(starts[i], starts[i + 1] - starts[i]), all);
  }
  return all;
}

}  // namespace tapvm::assist
