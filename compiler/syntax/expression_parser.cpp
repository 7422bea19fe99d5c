// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/syntax/expression_parser.hpp"

#include "compiler/syntax/build.hpp"
#include "compiler/syntax/embedded_c.hpp"
#include "compiler/syntax/failure.hpp"

namespace tapvm {
namespace {

using build::list;
using build::node;

Precedence tighter(Precedence precedence) {
  return static_cast<Precedence>(static_cast<int>(precedence) + 1);
}

Expr with_op(Op op, Expr expr) {
  expr.op = op;
  return expr;
}

Op step_of(const Token& token) {
  return token.is("++") ? Op::kAdd : Op::kSubtract;
}

bool is_dollars(const Token& token) {
  return token.kind == TokenKind::kWord &&
         token.text.find_first_not_of('$') == std::string_view::npos;
}

Expr pretty(Expr value, std::size_t dollars) {
  const Location location = value.location;
  Expr result = node(ExprKind::kPretty, list(std::move(value)), location);
  result.number = static_cast<std::int64_t>(dollars);
  return result;
}

// `$` is a letter, so the suffix of `$x$` or `->y$$` arrives as part of the name.
Expr split_pretty_suffix(Expr named) {
  const std::size_t length = named.text.find_last_not_of('$') + 1;
  const std::size_t dollars = named.text.size() - length;
  if (dollars == 0 || length == 0) return named;
  named.text.resize(length);
  return pretty(std::move(named), dollars);
}

}  // namespace

Expr ExpressionParser::expression() {
  const Nesting::Level level(nesting_, cursor_.peek().location);
  Expr left = ternary();
  const Token& token = cursor_.peek();
  if (token.kind != TokenKind::kSymbol) return left;
  const std::optional<Op> op = find_assignment(token.text);
  if (!op && !token.is("<<<")) return left;
  cursor_.take();
  nesting_.wrap(token.location);
  return with_op(op.value_or(Op::kNone), node(op ? ExprKind::kAssign : ExprKind::kSample,
                                              list(std::move(left), expression()), token.location));
}

Expr ExpressionParser::parenthesized() {
  cursor_.expect("(");
  Expr inner = expression();
  cursor_.expect(")");
  return inner;
}

Expr ExpressionParser::ternary() {
  Expr condition = binary(Precedence::kOr);
  if (!cursor_.at("?")) return condition;
  const Location location = cursor_.take().location;
  Expr if_true = expression();
  cursor_.expect(":");
  return build::ternary(std::move(condition), std::move(if_true), expression(), location);
}

Expr ExpressionParser::binary(Precedence loosest) {
  Expr left = loosest <= Precedence::kIn && cursor_.at("[") ? membership(keys()) : unary();
  for (;;) {
    const Token& token = cursor_.peek();
    const Operator* found =
        token.kind == TokenKind::kSymbol ? find_binary_operator(token.text) : nullptr;
    if (found != nullptr && found->precedence >= loosest) {
      nesting_.wrap(cursor_.take().location);
      const Nesting::Level level(nesting_, token.location);
      left = build::binary(found->op, std::move(left), binary(tighter(found->precedence)),
                           token.location);
    } else if (loosest <= Precedence::kComparison && (token.is("=~") || token.is("!~"))) {
      left = match(std::move(left));
    } else if (loosest <= Precedence::kIn && token.is("in")) {
      left = membership(list(std::move(left)));
    } else {
      return left;
    }
  }
}

Expr ExpressionParser::membership(std::vector<Expr> keys) {
  const Location location = cursor_.expect("in").location;
  nesting_.wrap(location);
  // Of a histogram, `in` gives the bucket's count.
  if (keys.size() == 1 && (cursor_.at("@hist_log") || cursor_.at("@hist_linear"))) {
    return node(ExprKind::kBucket, list(histogram(), std::move(keys[0])), location);
  }
  keys.insert(keys.begin(), variable());
  return node(ExprKind::kContains, std::move(keys), location);
}

Expr ExpressionParser::match(Expr subject) {
  const Token& token = cursor_.take();
  nesting_.wrap(token.location);
  Expr matches = node(ExprKind::kMatch, list(std::move(subject), string_literal()), token.location);
  if (token.is("=~")) return matches;
  return build::unary(Op::kNot, std::move(matches), token.location);
}

Expr ExpressionParser::unary() {
  const Token& token = cursor_.peek();
  if (token.kind != TokenKind::kSymbol) return postfix();
  const Operator* found = find_unary_operator(token.text);
  if (found == nullptr && !token.is("++") && !token.is("--") && !token.is("&")) return postfix();
  const Nesting::Level level(nesting_, cursor_.take().location);
  Expr operand = unary();
  if (found != nullptr) return build::unary(found->op, std::move(operand), token.location);
  if (token.is("&")) return node(ExprKind::kAddressOf, list(std::move(operand)), token.location);
  return with_op(step_of(token), node(ExprKind::kPrefix, list(std::move(operand)), token.location));
}

Expr ExpressionParser::postfix() {
  Expr value = accessors(primary());
  if (!cursor_.at("++") && !cursor_.at("--")) return value;
  const Token& token = cursor_.take();
  return with_op(step_of(token), node(ExprKind::kPostfix, list(std::move(value)), token.location));
}

Expr ExpressionParser::accessors(Expr base) {
  while (base.kind != ExprKind::kPretty) {
    const Location location = cursor_.peek().location;
    if (cursor_.accept("->")) {
      const Token& name = cursor_.take();
      if (name.kind != TokenKind::kWord) throw unexpected(name, "the name of a member");
      if (is_dollars(name)) return pretty(std::move(base), name.text.size());
      base = node(ExprKind::kMember, list(std::move(base)), name.location);
      base.text = name.text;
      base = split_pretty_suffix(std::move(base));
    } else if (cursor_.accept("[")) {
      base = node(ExprKind::kSubscript, list(std::move(base), expression()), location);
      cursor_.expect("]");
    } else if (is_dollars(cursor_.peek())) {
      return pretty(std::move(base), cursor_.take().text.size());
    } else {
      break;
    }
    nesting_.wrap(location);
  }
  return base;
}

Expr ExpressionParser::primary() {
  const Token& token = cursor_.peek();
  if (token.kind == TokenKind::kNumber || token.is_string()) return literal();
  if (token.kind == TokenKind::kAtWord) return at_operator();
  if (token.kind == TokenKind::kEmbeddedC) return c_expression(cursor_.take());
  if (token.is("(")) return parenthesized();
  if (is_name(token)) return cursor_.peek(1).is("(") ? call() : collection();
  if (token.kind != TokenKind::kWord || !token.text.starts_with('$')) {
    throw unexpected(token, "an expression");
  }
  return split_pretty_suffix(
      build::named(ExprKind::kTargetVariable, std::string(token.text), cursor_.take().location));
}

Expr ExpressionParser::literal() {
  const Token& token = cursor_.peek();
  if (token.is_string()) return string_literal();
  if (token.kind != TokenKind::kNumber && !token.is("-")) {
    throw unexpected(token, "a literal string or number");
  }
  const std::int64_t value = cursor_.expect_number();
  if (cursor_.at(".") && !cursor_.peek().spaced && cursor_.peek(1).kind == TokenKind::kNumber) {
    throw CompileError(token.location, "numbers cannot have a fraction")
        .hint("count in a smaller unit, or use string_to_fp() and the fp_ functions");
  }
  return build::number(value, token.location);
}

Expr ExpressionParser::variable() {
  const Token& name = cursor_.expect_name("a variable");
  return build::variable(std::string(name.text), name.location);
}

Expr ExpressionParser::collection() {
  if (cursor_.at("@hist_log") || cursor_.at("@hist_linear")) return histogram();
  Expr name = variable();
  if (!cursor_.at("[")) return name;
  const Location location = name.location;
  std::vector<Expr> operands = keys();
  operands.insert(operands.begin(), std::move(name));
  return node(ExprKind::kElement, std::move(operands), location);
}

Expr ExpressionParser::call() {
  const Token& name = cursor_.take();
  cursor_.expect("(");
  std::vector<Expr> arguments;
  while (!cursor_.accept(")")) {
    if (!arguments.empty() && !cursor_.accept(",")) throw unexpected(cursor_.peek(), "',' or ')'");
    arguments.push_back(expression());
  }
  return build::call(std::string(name.text), std::move(arguments), name.location);
}

std::vector<Expr> ExpressionParser::keys() {
  cursor_.expect("[");
  std::vector<Expr> keys;
  do {
    keys.push_back(cursor_.at("*") ? Expr{.location = cursor_.take().location} : expression());
  } while (cursor_.accept(","));
  cursor_.expect("]");
  return keys;
}

}  // namespace tapvm
