// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/regex/pattern.hpp"

#include <fmt/core.h>

#include <string>
#include <utility>

#include "compiler/diagnostics/diagnostic.hpp"

namespace tapvm::regex {
namespace {

using Kind = Term::Kind;
using namespace std::string_view_literals;

constexpr std::size_t kLongestPattern = 16384;
constexpr int kDeepestNesting = 100;
constexpr int kMostStackedRepeats = 4;
constexpr unsigned kLargestCount = 1000;

// Each class is pairs of bytes, the ends of its ranges. No locale has a say.
constexpr std::pair<std::string_view, std::string_view> kClasses[] = {
    {"alnum", "09AZaz"},   {"alpha", "AZaz"},   {"blank", "\t\t  "}, {"cntrl", "\0\x1f\x7f\x7f"sv},
    {"digit", "09"},       {"graph", "!~"},     {"lower", "az"},     {"print", " ~"},
    {"punct", "!/:@[`{~"}, {"space", "\t\r  "}, {"upper", "AZ"},     {"xdigit", "09AFaf"},
};

void add_range(ByteSet& bytes, char first, char last) {
  for (unsigned byte = static_cast<unsigned char>(first); byte <= static_cast<unsigned char>(last);
       ++byte) {
    bytes.set(byte);
  }
}

Term wrap(Kind kind, Term inner) {
  Term term{kind};
  term.parts.push_back(std::move(inner));
  return term;
}

class Parser {
 public:
  Parser(std::string_view text, Location location) : text_(text), location_(location) {}

  Pattern parse() {
    if (text_.size() > kLongestPattern) {
      fail(fmt::format("it is longer than {} bytes", kLongestPattern), "split it into several");
    }
    Term whole = group(0);
    // SystemTap passes over one at the very end, and scripts have come to rely on that.
    if (!at_end() && text_ != ")") fail("')' has no '(' before it", escape_hint(')'));
    return {std::move(whole), groups_};
  }

 private:
  [[noreturn]] void fail(const std::string& fault, std::string hint) const {
    throw CompileError(location_, "invalid regular expression: " + fault).hint(std::move(hint));
  }

  static std::string escape_hint(char special) {
    return fmt::format("to match '{0}' itself, write \"\\\\{0}\"", special);
  }

  bool at_end() const { return text_.empty(); }

  char take() {
    const char byte = text_.front();
    text_.remove_prefix(1);
    return byte;
  }

  bool accept(std::string_view expected) {
    if (!text_.starts_with(expected)) return false;
    text_.remove_prefix(expected.size());
    return true;
  }

  Term group(int depth) {
    if (depth > kDeepestNesting) {
      fail(fmt::format("groups nest more than {} deep", kDeepestNesting), "remove some");
    }
    const unsigned number = groups_++;
    Term choice{Kind::kChoice};
    do {
      Term& sequence = choice.parts.emplace_back();
      while (!at_end() && text_.front() != '|' && text_.front() != ')') {
        sequence.parts.push_back(repeated(atom(depth)));
      }
    } while (accept("|"));
    Term term = wrap(Kind::kGroup, std::move(choice));
    term.group = number;
    return term;
  }

  Term atom(int depth) {
    if (accept("^")) return {Kind::kStart};
    if (accept("$")) return {Kind::kEnd};
    if (accept("(")) {
      Term inner = group(depth + 1);
      if (!accept(")")) fail("'(' is never closed", escape_hint('('));
      return inner;
    }
    if ("*+?{"sv.find(text_.front()) != std::string_view::npos) {
      fail(fmt::format("'{}' has nothing to repeat", text_.front()),
           text_.front() == '*' ? "to match any text, write \".*\"" : escape_hint(text_.front()));
    }
    Term term{Kind::kBytes};
    if (accept(".")) {
      term.bytes.set();
    } else if (accept("[")) {
      term.bytes = bracket();
    } else {
      term.bytes.set(static_cast<unsigned char>(literal()));
    }
    return term;
  }

  char literal() {
    if (accept("\\") && at_end()) fail("it ends with a backslash", "remove the backslash");
    return take();
  }

  Term repeated(Term term) {
    for (int stacked = 0; !at_end() && "*+?{"sv.find(text_.front()) != std::string_view::npos;) {
      if (++stacked > kMostStackedRepeats) fail("too many repeats in a row", "keep one of them");
      const char mark = take();
      term = wrap(Kind::kRepeat, std::move(term));
      term.least = mark == '+' ? 1 : 0;
      term.most = mark == '?' ? 1 : kUnbounded;
      if (mark == '{') read_bounds(term);
    }
    return term;
  }

  void read_bounds(Term& repeat) {
    repeat.least = count();
    if (!accept(",")) {
      repeat.most = repeat.least;
    } else if (!text_.starts_with('}')) {
      repeat.most = count();
    }
    if (!accept("}")) fail("'{' is never closed", escape_hint('{'));
    if (repeat.most < repeat.least) fail("a repeat's bounds are out of order", "swap them");
  }

  unsigned count() {
    const auto at_digit = [&] { return !at_end() && text_.front() >= '0' && text_.front() <= '9'; };
    if (!at_digit()) fail("a repeat takes the form {N}, {N,} or {N,M}", escape_hint('{'));
    unsigned value = 0;
    while (at_digit()) {
      value = value * 10 + static_cast<unsigned>(take() - '0');
      if (value > kLargestCount) {
        fail(fmt::format("a repeat count is above {}", kLargestCount), "use '*' or '+'");
      }
    }
    return value;
  }

  ByteSet bracket() {
    const bool negated = accept("^");
    ByteSet bytes;
    do {
      if (at_end()) fail("'[' is never closed", escape_hint('['));
      if (accept("[:")) {
        add_class(bytes);
        continue;
      }
      const char first = literal();
      const bool is_range = text_.size() > 1 && !text_.starts_with("-]") && accept("-");
      const char last = is_range ? literal() : first;
      if (static_cast<unsigned char>(last) < static_cast<unsigned char>(first)) {
        fail("a range is out of order", "swap its ends, or put '-' last to match it");
      }
      add_range(bytes, first, last);
    } while (!accept("]"));
    return negated ? ~bytes : bytes;
  }

  void add_class(ByteSet& bytes) {
    std::string known;
    for (const auto& [name, ends] : kClasses) {
      if (accept(std::string(name) + ":]")) {
        for (std::size_t at = 0; at < ends.size(); at += 2)
          add_range(bytes, ends[at], ends[at + 1]);
        return;
      }
      known += fmt::format(" [:{}:]", name);
    }
    fail("unknown character class", "the classes are" + known);
  }

  std::string_view text_;  // What is left.
  Location location_;
  unsigned groups_ = 0;
};

}  // namespace

Pattern parse(std::string_view text, Location location) {
  return Parser(text, location).parse();
}

}  // namespace tapvm::regex
