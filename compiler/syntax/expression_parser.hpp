// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "compiler/syntax/cursor.hpp"
#include "compiler/syntax/nesting.hpp"
#include "compiler/syntax/operators.hpp"

namespace tapvm {

class ExpressionParser {
 public:
  ExpressionParser(Cursor& cursor, Nesting& nesting) : cursor_(cursor), nesting_(nesting) {}

  Expr expression();
  Expr parenthesized();
  // A string, or a number with an optional sign.
  Expr literal();
  Expr variable();
  // `name`, `name[keys]` or a histogram.
  Expr collection();

  // Each with its `@`.
  static std::vector<std::string> operator_names();

 private:
  Expr ternary();
  Expr binary(Precedence loosest);
  Expr membership(std::vector<Expr> keys);
  Expr match(Expr subject);
  Expr unary();
  Expr postfix();
  Expr accessors(Expr base);
  Expr primary();
  Expr call();
  std::vector<Expr> keys();

  // These are in operator_parser.cpp.
  struct Form;
  static std::span<const Form> forms();
  Expr at_operator();
  Expr histogram();
  Expr extractor(Extractor which);
  Expr cast();
  Expr var();
  Expr defined();
  Expr choose_defined();
  Expr entry();
  Expr probe_write();
  Expr constant();
  Expr enumerator();
  Expr enumerator_name();
  Expr dereference();
  Expr kernel_register();
  Expr user_register();
  Expr perf();
  Expr string_literal();
  Expr optional_module();

  Cursor& cursor_;
  Nesting& nesting_;
};

}  // namespace tapvm
