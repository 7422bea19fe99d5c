// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/syntax/embedded_c.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "compiler/syntax/build.hpp"

namespace tapvm {
namespace {

constexpr char kIntrinsic[] = "__tvm_c_run";

bool has(std::string_view code, std::string_view part) {
  return code.find(part) != std::string_view::npos;
}

// What follows each occurrence of `word`.
std::vector<std::string_view> texts_after(std::string_view code, std::string_view word) {
  std::vector<std::string_view> texts;
  for (std::size_t at = 0; (at = code.find(word, at)) != std::string_view::npos;) {
    at += word.size();
    texts.push_back(code.substr(at));
  }
  return texts;
}

bool gives_value(std::string_view code) {
  const auto has_argument = [](std::string_view rest) {
    const std::size_t first = rest.find_first_not_of("( \t\r\n");
    return first != std::string_view::npos && rest[first] != ')';
  };
  const std::vector<std::string_view> returns = texts_after(code, "STAP_RETURN");
  return has(code, "STAP_RETVALUE") || has(code, "__retvalue") ||
         std::any_of(returns.begin(), returns.end(), has_argument);
}

Expr make_call(const Token& block, CForm form) {
  Expr call = build::call(kIntrinsic, build::list(c_code(block)), block.location);
  call.number = static_cast<std::int64_t>(form);
  return call;
}

}  // namespace

Expr c_code(const Token& block) {
  return build::string(std::string(block.text.substr(2, block.text.size() - 4)), block.location);
}

Expr c_expression(const Token& block) {
  Expr call = make_call(
      block, has(block.text, "/* string */") ? CForm::kStringExpression : CForm::kLongExpression);
  const auto is_in_name = [](unsigned char byte) { return std::isalnum(byte) != 0 || byte == '_'; };
  std::set<std::string> names;
  for (const std::string_view rest : texts_after(block.text, "STAP_ARG_")) {
    names.emplace(rest.begin(), std::find_if_not(rest.begin(), rest.end(), is_in_name));
  }
  names.erase("");
  for (const std::string& name : names) {
    call.operands.push_back(build::variable(name, block.location));
  }
  return call;
}

Stmt c_function_body(const Token& block, const FunctionDecl& function) {
  const bool yields = function.result != Type::kUnknown || gives_value(block.text);
  Expr call = make_call(block, yields ? CForm::kFunction : CForm::kProcedure);
  for (const Parameter& parameter : function.parameters) {
    call.operands.push_back(build::variable(parameter.name, parameter.location));
  }
  return build::statement(yields ? StmtKind::kReturn : StmtKind::kExpression,
                          build::list(std::move(call)), {}, block.location);
}

CForm c_form(const Expr& expr) {
  const bool calls = expr.kind == ExprKind::kCall || expr.kind == ExprKind::kIntrinsic;
  return calls && expr.text == kIntrinsic ? static_cast<CForm>(expr.number) : CForm::kNone;
}

}  // namespace tapvm
