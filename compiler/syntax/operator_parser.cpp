// SPDX-License-Identifier: GPL-2.0-or-later
// The `@` operators. Most of these functions read only what stands between the parentheses.

#include <fmt/core.h>

#include "compiler/diagnostics/text.hpp"
#include "compiler/syntax/build.hpp"
#include "compiler/syntax/expression_parser.hpp"

namespace tapvm {
namespace {

using build::list;
using build::node;

CompileError unknown_operator(const Token& token, const std::vector<std::string>& known) {
  const std::string hint = suggest(token.text, known);
  return CompileError(token.location, fmt::format("unknown operator or macro '{}'", token.text))
      .hint(hint.empty() ? "a macro must be defined before its first use" : hint);
}

}  // namespace

struct ExpressionParser::Form {
  std::string_view name;
  Expr (ExpressionParser::*parse)();
  Space space = Space::kKernel;
};

std::span<const ExpressionParser::Form> ExpressionParser::forms() {
  static constexpr Form kForms[] = {
      {"@cast", &ExpressionParser::cast},
      {"@var", &ExpressionParser::var},
      {"@defined", &ExpressionParser::defined},
      {"@choose_defined", &ExpressionParser::choose_defined},
      {"@entry", &ExpressionParser::entry},
      {"@probewrite", &ExpressionParser::probe_write},
      {"@const", &ExpressionParser::constant},
      {"@enum", &ExpressionParser::enumerator},
      {"@enumname", &ExpressionParser::enumerator_name},
      {"@kderef", &ExpressionParser::dereference},
      {"@uderef", &ExpressionParser::dereference, Space::kUser},
      {"@kregister", &ExpressionParser::kernel_register},
      {"@uregister", &ExpressionParser::user_register},
      {"@perf", &ExpressionParser::perf},
  };
  return kForms;
}

std::vector<std::string> ExpressionParser::operator_names() {
  std::vector<std::string> names;
  for (const Form& form : forms()) names.emplace_back(form.name);
  for (int i = 0; i <= static_cast<int>(Extractor::kVariance); ++i) {
    names.emplace_back(spelling(static_cast<Extractor>(i)));
  }
  names.insert(names.end(), {"@hist_log", "@hist_linear", "@define"});
  return names;
}

Expr ExpressionParser::at_operator() {
  const Token& token = cursor_.peek();
  if (const std::optional<Extractor> which = find_extractor(token.text)) return extractor(*which);
  if (token.is("@hist_log") || token.is("@hist_linear")) {
    Expr whole = histogram();
    if (!cursor_.accept("[")) return whole;
    Expr bucket = node(ExprKind::kBucket, list(std::move(whole), expression()), token.location);
    cursor_.expect("]");
    return bucket;
  }
  for (const Form& form : forms()) {
    if (!cursor_.accept(form.name)) continue;
    cursor_.expect("(");
    Expr result = (this->*form.parse)();
    cursor_.expect(")");
    result.location = token.location;
    result.space = form.space;
    return result;
  }
  throw unknown_operator(token, operator_names());
}

Expr ExpressionParser::histogram() {
  const Token& token = cursor_.take();
  cursor_.expect("(");
  std::vector<Expr> operands = list(expression());
  for (int i = 0; i < (token.is("@hist_linear") ? 3 : 0); ++i) {
    cursor_.expect(",");
    const Location location = cursor_.peek().location;
    operands.push_back(build::number(cursor_.expect_number(), location));
  }
  cursor_.expect(")");
  return node(ExprKind::kHistogram, std::move(operands), token.location);
}

Expr ExpressionParser::extractor(Extractor which) {
  const Location location = cursor_.take().location;
  cursor_.expect("(");
  Expr result = node(ExprKind::kExtract, list(expression()), location);
  result.extractor = which;
  if (which == Extractor::kVariance && cursor_.accept(",")) result.number = cursor_.expect_number();
  cursor_.expect(")");
  return result;
}

Expr ExpressionParser::string_literal() {
  const Location location = cursor_.peek().location;
  return build::string(cursor_.expect_string(), location);
}

Expr ExpressionParser::optional_module() {
  return cursor_.accept(",") ? string_literal() : build::string("");
}

Expr ExpressionParser::cast() {
  Expr pointer = expression();
  cursor_.expect(",");
  Expr type = string_literal();
  return node(ExprKind::kCast, list(std::move(pointer), std::move(type), optional_module()));
}

Expr ExpressionParser::var() {
  Expr name = string_literal();
  return node(ExprKind::kVar, list(std::move(name), optional_module()));
}

Expr ExpressionParser::defined() {
  return node(ExprKind::kDefined, list(expression()));
}

Expr ExpressionParser::choose_defined() {
  Expr first = expression();
  cursor_.expect(",");
  return node(ExprKind::kDefined, list(std::move(first), expression()));
}

Expr ExpressionParser::entry() {
  return build::entry(expression());
}

Expr ExpressionParser::probe_write() {
  const Token& name = cursor_.take();
  if (name.kind != TokenKind::kWord) throw unexpected(name, "the name of a variable");
  return build::named(ExprKind::kProbeWrite, std::string(name.text));
}

Expr ExpressionParser::constant() {
  return build::named(ExprKind::kConstant, cursor_.expect_string());
}

Expr ExpressionParser::enumerator() {
  Expr result = constant();
  result.number = 1;
  return result;
}

Expr ExpressionParser::enumerator_name() {
  std::vector<Expr> operands = list(expression());
  if (cursor_.accept(",")) {
    Expr type = string_literal();
    const Location location = type.location;
    operands.push_back(node(ExprKind::kCast,
                            list(build::number(0, location), std::move(type), optional_module()),
                            location));
  }
  return node(ExprKind::kEnumName, std::move(operands));
}

Expr ExpressionParser::dereference() {
  const Location location = cursor_.peek().location;
  const std::int64_t size = cursor_.expect_number();
  if (size != 1 && size != 2 && size != 4 && size != 8) {
    throw CompileError(location, "the size to read must be 1, 2, 4 or 8");
  }
  cursor_.expect(",");
  return build::load(expression(), static_cast<unsigned>(size), false);
}

Expr ExpressionParser::kernel_register() {
  return build::call("__tvm_any_register", list(expression()));
}

Expr ExpressionParser::user_register() {
  return build::call("__user_mode_register", list(expression()));
}

Expr ExpressionParser::perf() {
  return build::call("__tvm_read_counter", list(string_literal()));
}

}  // namespace tapvm
