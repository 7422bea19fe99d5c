// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// How operators are spelt, for the parser and the printer.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/syntax/tree.hpp"

namespace tapvm {

// From the loosest binding to the tightest.
enum class Precedence : std::uint8_t {
  kOr,
  kAnd,
  kBitOr,
  kBitXor,
  kBitAnd,
  kIn,
  kComparison,
  kShift,
  kConcatenation,
  kSum,
  kProduct,
  kUnary,
};

struct Operator {
  std::string_view spelling;
  Op op;
  Precedence precedence;
};

// Null if there is none.
const Operator* find_binary_operator(std::string_view spelling);
const Operator* find_unary_operator(std::string_view spelling);
// The operator of `+=` and its kin; kNone for `=`.
std::optional<Op> find_assignment(std::string_view spelling);
std::optional<Extractor> find_extractor(std::string_view spelling);

std::string_view spelling(Op op);
std::string_view spelling(Extractor extractor);
std::string_view spelling(Type type);

bool is_comparison(Op op);

}  // namespace tapvm
