// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/syntax/conditionals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "compiler/diagnostics/text.hpp"
#include "compiler/syntax/macros.hpp"

namespace tapvm {
namespace {

constexpr std::string_view kVersionNames[] = {"kernel_v", "kernel_vr", "systemtap_v"};
constexpr std::string_view kOtherNames[] = {"arch", "guru_mode", "runtime", "systemtap_privilege"};

// One side of a comparison.
struct Comparand {
  Token token;
  std::string value;  // A number is kept in decimal.

  bool is_name() const { return token.kind == TokenKind::kWord; }
  bool is_number() const { return !is_name() && !token.is_string(); }
};

bool is_one_of(const Token& token, std::span<const std::string_view> names) {
  return std::find(names.begin(), names.end(), token.text) != names.end();
}

Comparand read_operand(Cursor& cursor) {
  const Token token = cursor.peek();
  if (token.is_string()) return {token, cursor.expect_string()};
  if (token.kind == TokenKind::kNumber || token.is("-")) {
    return {token, std::to_string(cursor.expect_number())};
  }
  if (token.kind != TokenKind::kWord ||
      !(token.text.starts_with("CONFIG_") || is_one_of(token, kVersionNames) ||
        is_one_of(token, kOtherNames))) {
    throw unexpected(token, "a condition")
        .hint(
            "compare two literals, or test arch, kernel_v, kernel_vr, CONFIG_..., systemtap_v, "
            "systemtap_privilege, guru_mode or runtime");
  }
  return {cursor.take(), {}};
}

// An unset option counts as 0.
std::int64_t as_number(const Comparand& operand) {
  char* end = nullptr;
  const auto value = static_cast<std::int64_t>(std::strtoull(operand.value.c_str(), &end, 0));
  if (*end != '\0') {
    throw CompileError(
        operand.token.location,
        fmt::format("cannot compare the string {} with a number", quote(operand.value)));
  }
  return value;
}

// Negative, zero or positive, like strcmp.
int compare(const Comparand& left, const Token& relation, const Comparand& right) {
  if (left.is_number() || right.is_number()) {
    const std::int64_t a = as_number(left);
    const std::int64_t b = as_number(right);
    return static_cast<int>(a > b) - static_cast<int>(a < b);
  }
  if (!left.is_name()) return left.value.compare(right.value);
  if ((relation.is("==") || relation.is("!=")) && has_wildcard(right.value)) {
    return wildcard_match(right.value, left.value) ? 0 : 1;
  }
  return strverscmp(left.value.c_str(), right.value.c_str());
}

// Reads one comparison, and works it out only if it is `needed`.
bool read_comparison(Cursor& cursor, bool needed, const ConditionLookup& lookup) {
  constexpr std::string_view kRelations[] = {"==", "!=", "<", "<=", ">", ">="};
  Comparand left = read_operand(cursor);
  const Token relation = cursor.take();
  if (relation.kind != TokenKind::kSymbol || !is_one_of(relation, kRelations)) {
    throw unexpected(relation, "a comparison such as '=='");
  }
  Comparand right = read_operand(cursor);
  if (!needed) return false;
  for (Comparand* operand : {&left, &right}) {
    if (operand->is_name()) operand->value = lookup(operand->token);
  }
  const int order = compare(left, relation, right);
  if (order == 0) return !relation.is("!=") && relation.text.ends_with('=');
  return relation.is("!=") || relation.text.starts_with(order < 0 ? '<' : '>');
}

bool read_condition(Cursor& cursor, const ConditionLookup& lookup) {
  bool any = false;
  do {
    bool all = !any;
    do {
      all = read_comparison(cursor, all, lookup);
    } while (cursor.accept("&&"));
    any = any || all;
  } while (cursor.accept("||"));
  cursor.expect("%?");
  return any;
}

class Selector {
 public:
  Selector(const Tokens& tokens, const ConditionLookup& lookup)
      : cursor_(tokens), lookup_(lookup) {}

  Tokens run() {
    Tokens output;
    while (!cursor_.at_end()) {
      const std::size_t start = cursor_.position();
      if (read_directive()) continue;
      if (cursor_.at("@define")) {
        read_macro(cursor_);
      } else {
        cursor_.take();
      }
      const std::span<const Token> read = cursor_.since(start);
      if (keeping()) output.insert(output.end(), read.begin(), read.end());
    }
    if (!open_.empty()) {
      throw CompileError(open_.back().location, "this conditional has no closing '%)'");
    }
    output.push_back(cursor_.peek());
    return output;
  }

 private:
  struct Conditional {
    Location location;
    bool reached;
    bool holds;
    bool in_else;
  };

  bool keeping() const {
    return open_.empty() || (open_.back().reached && open_.back().holds != open_.back().in_else);
  }

  bool read_directive() {
    const Token& token = cursor_.peek();
    if (cursor_.accept("%(")) {
      const bool reached = keeping();
      open_.push_back(
          {token.location, reached, reached && read_condition(cursor_, lookup_), false});
      return true;
    }
    if (!token.is("%:") && !token.is("%)")) return false;
    if (open_.empty() || (token.is("%:") && open_.back().in_else)) {
      throw CompileError(token.location, fmt::format("this '{}' has no matching '%('", token.text));
    }
    open_.back().in_else = true;
    if (cursor_.take().is("%)")) open_.pop_back();
    return true;
  }

  Cursor cursor_;
  const ConditionLookup& lookup_;
  std::vector<Conditional> open_;
};

}  // namespace

Tokens select_conditionals(Tokens tokens, const ConditionLookup& lookup) {
  const auto opens = [](const Token& token) { return token.is("%("); };
  if (std::none_of(tokens.begin(), tokens.end(), opens)) return tokens;
  return Selector(tokens, lookup).run();
}

}  // namespace tapvm
