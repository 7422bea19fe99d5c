// SPDX-License-Identifier: GPL-2.0-or-later
// Lowers the print family.

#include <algorithm>
#include <string>
#include <utility>

#include "compiler/ir/format.hpp"
#include "compiler/ir/lower/body.hpp"

namespace tapvm::ir {

Operand BodyLowering::print(const Expr& expr) {
  if (prints_histogram(expr)) return print_histogram(expr);
  if (has_meaning(expr)) return print_with_meaning(expr);
  Operands arguments = values(expr.operands);
  if (arguments.size() > TVM_MAX_ARGUMENTS) return print_piecewise(expr, arguments);
  return print_once(expr, expr.text, std::move(arguments));
}

Operand BodyLowering::print_histogram(const Expr& expr) {
  const Expr& histogram = expr.operands[0];
  const Expr& aggregate = histogram.operands[0];
  const Operand array = global_of(aggregate);
  const Operands keys = place(aggregate).keys;
  const Operand cursor = compute(TVM_AFIND, joined({array}, keys), aggregate.location);
  if (expr.kind == ExprKind::kSprint) {
    return compute(TVM_HFORMAT, {array, cursor}, histogram.location, true);
  }
  if (!keys.empty()) {
    print_once(expr, "", keys);
    give_meaning({TVM_MEANS_HISTOGRAM_KEYS, "", std::vector<std::string>(keys.size())});
  }
  return compute(TVM_HPRINT, {array, cursor}, histogram.location, true);
}

Operand BodyLowering::print_with_meaning(const Expr& expr) {
  Meaning meaning{static_cast<tvm_meaning_kind>(expr.number), expr.operands[0].text};
  std::size_t shown = 0;
  for (const FormatPiece& piece : split_format(expr.text)) shown += piece.argument_count;
  Operands arguments = values(std::span(expr.operands).subspan(1, shown));
  std::string plain_line = meaning.name;
  for (std::size_t at = 1 + shown; at < expr.operands.size(); at += 2) {
    meaning.fields.push_back(expr.operands[at].text);
    arguments.push_back(value(expr.operands[at + 1]));
    plain_line += ' ' + meaning.fields.back() + (arguments.back().is_string() ? "=%q" : "=%d");
  }
  const bool is_plain = meaning.kind == TVM_MEANS_PLAIN_RECORD;
  const Operand nothing =
      print_once(expr, is_plain ? plain_line + '\n' : expr.text, std::move(arguments));
  give_meaning(std::move(meaning));
  return nothing;
}

// To the print that was emitted last.
void BodyLowering::give_meaning(Meaning meaning) {
  function_.code.back().meaning = static_cast<std::uint32_t>(shared_.module.meanings.size());
  shared_.module.meanings.push_back(std::move(meaning));
}

// For more arguments than one instruction takes, as a pretty-printed structure may have.
Operand BodyLowering::print_piecewise(const Expr& expr, const Operands& arguments) {
  Operand text = zero(true);
  std::string format;
  auto first = arguments.begin();
  std::size_t count = 0;
  const auto flush = [&] {
    const auto last = first + static_cast<std::ptrdiff_t>(std::exchange(count, 0));
    const Operand part = print_once(expr, std::exchange(format, {}), Operands(first, last));
    if (expr.kind == ExprKind::kSprint) text = compute(TVM_CONCAT, {text, part});
    first = last;
  };
  for (const FormatPiece& piece : split_format(expr.text)) {
    if (count + piece.argument_count > TVM_MAX_ARGUMENTS) flush();
    format += piece.source;
    count += piece.argument_count;
  }
  flush();
  return text;
}

Operand BodyLowering::print_once(const Expr& expr, std::string_view format, Operands arguments) {
  const std::vector<FormatPiece> pieces = split_format(format);
  const bool raises = std::any_of(pieces.begin(), pieces.end(),
                                  [](const FormatPiece& piece) { return piece.reads_memory(); });
  arguments.insert(arguments.begin(), selector(shared_.module.strings.intern(format)));
  return compute(expr.kind == ExprKind::kPrint ? TVM_PRINT : TVM_FORMAT, std::move(arguments),
                 expr.location, raises);
}

}  // namespace tapvm::ir
