// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/syntax/operators.hpp"

namespace tapvm {
namespace {

constexpr Operator kOperators[] = {
    {"||", Op::kOr, Precedence::kOr},
    {"&&", Op::kAnd, Precedence::kAnd},
    {"|", Op::kBitOr, Precedence::kBitOr},
    {"^", Op::kBitXor, Precedence::kBitXor},
    {"&", Op::kBitAnd, Precedence::kBitAnd},
    {"==", Op::kEqual, Precedence::kComparison},
    {"!=", Op::kNotEqual, Precedence::kComparison},
    {"<", Op::kLess, Precedence::kComparison},
    {"<=", Op::kLessEqual, Precedence::kComparison},
    {">", Op::kGreater, Precedence::kComparison},
    {">=", Op::kGreaterEqual, Precedence::kComparison},
    {"<<", Op::kShiftLeft, Precedence::kShift},
    {">>", Op::kShiftRight, Precedence::kShift},
    {">>>", Op::kShiftRightUnsigned, Precedence::kShift},
    {".", Op::kConcatenate, Precedence::kConcatenation},
    {"+", Op::kAdd, Precedence::kSum},
    {"-", Op::kSubtract, Precedence::kSum},
    {"*", Op::kMultiply, Precedence::kProduct},
    {"/", Op::kDivide, Precedence::kProduct},
    {"%", Op::kModulo, Precedence::kProduct},
    {"-", Op::kNegate, Precedence::kUnary},
    {"+", Op::kPlus, Precedence::kUnary},
    {"!", Op::kNot, Precedence::kUnary},
    {"~", Op::kComplement, Precedence::kUnary},
};

// In the order of their enumerations.
constexpr std::string_view kExtractors[] = {"@count", "@sum", "@min", "@max", "@avg", "@variance"};
constexpr std::string_view kTypes[] = {"unknown", "unknown", "long", "string", "stats"};

const Operator* find_operator(std::string_view spelling, bool unary) {
  if (spelling.empty()) return nullptr;
  for (const Operator& candidate : kOperators) {
    if (candidate.spelling[0] == spelling[0] && candidate.spelling == spelling &&
        (candidate.precedence == Precedence::kUnary) == unary) {
      return &candidate;
    }
  }
  return nullptr;
}

}  // namespace

const Operator* find_binary_operator(std::string_view spelling) {
  return find_operator(spelling, false);
}

const Operator* find_unary_operator(std::string_view spelling) {
  return find_operator(spelling, true);
}

std::optional<Op> find_assignment(std::string_view spelling) {
  if (!spelling.ends_with('=')) return {};
  spelling.remove_suffix(1);
  if (spelling.empty()) return Op::kNone;
  const Operator* found = find_binary_operator(spelling);
  if (found == nullptr || is_comparison(found->op)) return {};
  return found->op;
}

std::optional<Extractor> find_extractor(std::string_view spelling) {
  for (std::size_t i = 0; i < std::size(kExtractors); ++i) {
    if (kExtractors[i] == spelling) return static_cast<Extractor>(i);
  }
  return {};
}

std::string_view spelling(Op op) {
  for (const Operator& candidate : kOperators) {
    if (candidate.op == op) return candidate.spelling;
  }
  return {};
}

std::string_view spelling(Extractor extractor) {
  return kExtractors[static_cast<std::size_t>(extractor)];
}

std::string_view spelling(Type type) {
  return kTypes[static_cast<std::size_t>(type)];
}

bool is_comparison(Op op) {
  return op >= Op::kEqual && op <= Op::kGreaterEqual;
}

}  // namespace tapvm
