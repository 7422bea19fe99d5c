// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Until types are known, `%{ ... %}` is a call of the intrinsic c_run with [kString code, the
// variables that the code can see...], and a CForm in its `number`.

#include <cstdint>
#include <string_view>

#include "compiler/syntax/script.hpp"
#include "compiler/syntax/token.hpp"

namespace tapvm {

enum class CForm : std::uint8_t {
  kNone,
  kProcedure,
  kFunction,
  kLongExpression,
  kStringExpression
};

// What lies between the `%{` and the `%}`, as a kString.
Expr c_code(const Token& block);

Expr c_expression(const Token& block);
// `function` has its result and parameters.
Stmt c_function_body(const Token& block, const FunctionDecl& function);

CForm c_form(const Expr& expr);

}  // namespace tapvm
