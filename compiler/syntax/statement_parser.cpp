// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/syntax/statement_parser.hpp"

#include <fmt/core.h>

#include "compiler/syntax/build.hpp"

namespace tapvm {
namespace {

using build::list;

class StatementParser {
 public:
  StatementParser(Cursor& cursor, BodyKind kind)
      : cursor_(cursor), expressions_(cursor, nesting_), kind_(kind) {}

  Stmt block() {
    Stmt result = build::block({}, cursor_.expect("{").location);
    while (!cursor_.accept("}")) {
      if (cursor_.at_end() || cursor_.at("probe") || cursor_.at("function") ||
          cursor_.at("global")) {
        throw unexpected(cursor_.peek(), "'}'").note(result.location, "to match this '{'");
      }
      if (!cursor_.accept(";")) result.body.push_back(statement());
    }
    return result;
  }

 private:
  Stmt statement() {
    const Token& token = cursor_.peek();
    const Nesting::Level level(nesting_, token.location);
    if (cursor_.at("{")) return block();
    Stmt result{.location = token.location};
    if (cursor_.accept("if")) {
      read_if(result);
    } else if (cursor_.at("for") || cursor_.at("while")) {
      read_loop(result);
    } else if (cursor_.accept("foreach")) {
      read_foreach(result);
    } else if (cursor_.accept("try")) {
      read_try(result);
    } else {
      if (!cursor_.at(";")) read_simple(result);
      cursor_.accept(";");
    }
    return result;
  }

  void read_simple(Stmt& result) {
    const Token& token = cursor_.peek();
    if (cursor_.accept("next")) {
      result.kind = StmtKind::kNext;
    } else if (cursor_.accept("break") || cursor_.accept("continue")) {
      if (loops_ == 0) {
        throw CompileError(token.location, fmt::format("'{}' outside a loop", token.text));
      }
      result.kind = token.is("break") ? StmtKind::kBreak : StmtKind::kContinue;
    } else if (cursor_.accept("return")) {
      if (kind_ != BodyKind::kFunction) {
        throw CompileError(token.location, "'return' outside a function")
            .hint("'next' leaves a probe handler");
      }
      result.kind = StmtKind::kReturn;
      result.expressions = list(cursor_.at("}") ? Expr() : expression_before(";"));
    } else {
      result.kind = cursor_.accept("delete") ? StmtKind::kDelete : StmtKind::kExpression;
      result.expressions = list(expressions_.expression());
    }
  }

  Expr expression_before(std::string_view closer) {
    return cursor_.at(closer) ? Expr() : expressions_.expression();
  }

  void read_if(Stmt& result) {
    result.kind = StmtKind::kIf;
    result.expressions = list(expressions_.parenthesized());
    result.body.push_back(statement());
    result.body.push_back(cursor_.accept("else") ? statement() : Stmt());
  }

  void read_loop(Stmt& result) {
    result.kind = StmtKind::kLoop;
    if (cursor_.take().is("while")) {
      result.expressions = list(Expr(), expressions_.parenthesized(), Expr());
    } else {
      cursor_.expect("(");
      for (const char* closer : {";", ";", ")"}) {
        result.expressions.push_back(expression_before(closer));
        cursor_.expect(closer);
      }
    }
    read_loop_body(result);
  }

  void read_loop_body(Stmt& result) {
    ++loops_;
    result.body.push_back(statement());
    --loops_;
  }

  void read_foreach(Stmt& result) {
    result.kind = StmtKind::kForeach;
    result.expressions.resize(kForeachKeys);
    cursor_.expect("(");
    if (cursor_.peek(1).is("=") || cursor_.peek(2).is("=")) {
      result.expressions[kForeachValue] = expressions_.variable();
      read_sort(result.sort, 0);
      cursor_.expect("=");
    }
    const bool bracketed = cursor_.accept("[");
    do {
      result.expressions.push_back(expressions_.variable());
      read_sort(result.sort, result.expressions.size() - kForeachKeys);
    } while (bracketed && cursor_.accept(","));
    if (bracketed) cursor_.expect("]");

    cursor_.expect("in");
    result.expressions[kForeachSource] = expressions_.collection();
    read_sort_by_value(result);
    if (cursor_.accept("limit")) result.expressions[kForeachLimit] = expressions_.expression();
    cursor_.expect(")");
    read_loop_body(result);
  }

  void read_sort_by_value(Stmt& result) {
    if (const std::optional<Extractor> extractor = find_extractor(cursor_.peek().text)) {
      cursor_.take();
      result.sort.extractor = *extractor;
      if (!cursor_.at("+") && !cursor_.at("-")) {
        throw unexpected(cursor_.peek(), "'+' or '-', the direction of the sort");
      }
    }
    read_sort(result.sort, 0);
  }

  void read_sort(Sort& sort, std::size_t column) {
    if (!cursor_.at("+") && !cursor_.at("-")) return;
    const Token& token = cursor_.take();
    if (sort.direction != 0) throw CompileError(token.location, "a foreach can have only one sort");
    sort.direction = token.is("+") ? 1 : -1;
    sort.column = static_cast<std::uint8_t>(column);
  }

  void read_try(Stmt& result) {
    result.kind = StmtKind::kTry;
    result.body.push_back(block());
    cursor_.expect("catch");
    result.expressions.emplace_back();
    if (cursor_.accept("(")) {
      result.expressions[0] = expressions_.variable();
      cursor_.expect(")");
    }
    result.body.push_back(block());
  }

  Cursor& cursor_;
  Nesting nesting_;
  ExpressionParser expressions_;
  BodyKind kind_;
  unsigned loops_ = 0;
};

}  // namespace

Stmt parse_body(Cursor& cursor, BodyKind kind) {
  return StatementParser(cursor, kind).block();
}

}  // namespace tapvm
