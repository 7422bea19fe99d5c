// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/model/location.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <utility>

namespace tapvm::target {
namespace {

using Op = Expression::Op;
constexpr std::uint64_t kValueBytes = 8;

Expression node(Op op, std::int64_t value) {
  Expression expression;
  expression.op = op;
  expression.value = value;
  return expression;
}

Expression unary(Op op, Expression operand, unsigned size) {
  Expression expression = node(op, size);
  expression.operands.push_back(std::move(operand));
  return expression;
}

std::optional<std::uint64_t> fold(Op op, std::uint64_t left, std::uint64_t right) {
  switch (op) {
    case Op::Add:
      return left + right;
    case Op::Subtract:
      return left - right;
    case Op::Multiply:
      return left * right;
    case Op::And:
      return left & right;
    case Op::Or:
      return left | right;
    case Op::Xor:
      return left ^ right;
    case Op::ShiftLeft:
      return right < 64 ? left << right : 0;
    case Op::ShiftRight:
      return right < 64 ? left >> right : 0;
    default:
      return std::nullopt;
  }
}

Expression with(Op op, Expression left, std::uint64_t right) {
  return Expression::binary(op, std::move(left),
                            Expression::constant(static_cast<std::int64_t>(right)));
}

/// `size` bytes of a piece from `offset` on, zero-extended.
Expression bytes_of(const Piece& piece, std::uint64_t offset, std::uint64_t size) {
  if (piece.kind == Piece::Kind::Value) {
    Expression value = with(Op::ShiftRight, piece.expression, 8 * offset);
    return size < kValueBytes ? with(Op::And, value, (std::uint64_t{1} << (8 * size)) - 1) : value;
  }
  Expression result = Expression::constant(0);
  std::uint64_t done = 0;
  for (const unsigned width : {8U, 4U, 2U, 1U}) {
    if (size - done < width) continue;
    Expression part = Expression::load(with(Op::Add, piece.expression, offset + done), width);
    result = Expression::binary(Op::Or, result, with(Op::ShiftLeft, part, 8 * done));
    done += width;
  }
  return result;
}

Location part_of(const Piece& piece, std::uint64_t offset, std::uint64_t size) {
  if (piece.kind == Piece::Kind::Memory) {
    return Location::memory(with(Op::Add, piece.expression, offset));
  }
  if (offset + size > kValueBytes) return Location::gone("it is too wide to be read as one value");
  return Location::value(with(Op::ShiftRight, piece.expression, 8 * offset));
}

}  // namespace

Expression Expression::constant(std::int64_t value) {
  return node(Op::Constant, value);
}

Expression Expression::reg(unsigned dwarf_number) {
  return node(Op::Register, dwarf_number);
}

Expression Expression::float_bytes(unsigned offset) {
  return with(Op::ShiftRight, node(Op::FloatWord, static_cast<std::int64_t>(offset / kValueBytes)),
              8 * (offset % kValueBytes));
}

Expression Expression::on_entry(Expression operand) {
  return unary(Op::OnEntry, std::move(operand), 0);
}

Expression Expression::symbol(SymbolicAddress address) {
  Expression expression = node(Op::Symbol, 0);
  expression.address = std::move(address);
  return expression;
}

Expression Expression::load(Expression address, unsigned size) {
  return unary(Op::Load, std::move(address), size);
}

Expression Expression::sign_extend(Expression operand, unsigned size) {
  return size >= kValueBytes ? operand : unary(Op::SignExtend, std::move(operand), size);
}

Expression Expression::binary(Op op, Expression left, Expression right) {
  if (op == Op::Or && left == constant(0)) return right;
  if (right.op == Op::Constant) {
    const auto amount = static_cast<std::uint64_t>(right.value);
    const auto plus = [&](std::int64_t value) {
      return static_cast<std::int64_t>(static_cast<std::uint64_t>(value) + amount);
    };
    if (left.op == Op::Constant) {
      if (const auto folded = fold(op, static_cast<std::uint64_t>(left.value), amount)) {
        return constant(static_cast<std::int64_t>(*folded));
      }
    }
    const bool zero_is_neutral = op == Op::Add || op == Op::Subtract || op == Op::Or ||
                                 op == Op::ShiftLeft || op == Op::ShiftRight;
    if (amount == 0 && zero_is_neutral) return left;
    if (op == Op::Add && left.op == Op::Symbol) {
      left.address.offset = plus(left.address.offset);
      return left;
    }
    if (op == Op::Add && left.op == Op::Add && left.operands[1].op == Op::Constant) {
      return binary(op, left.operands[0], constant(plus(left.operands[1].value)));
    }
  }
  Expression expression = node(op, 0);
  expression.operands.push_back(std::move(left));
  expression.operands.push_back(std::move(right));
  return expression;
}

Location Location::gone(std::string why) {
  return {{}, std::move(why)};
}

Location Location::memory(Expression address) {
  return {{Piece{Piece::Kind::Memory, std::move(address), 0}}, {}};
}

Location Location::value(Expression value) {
  return {{Piece{Piece::Kind::Value, std::move(value), 0}}, {}};
}

Location Location::slice(std::uint64_t offset, std::uint64_t size) const {
  if (is_gone()) return *this;
  if (pieces.size() == 1 && pieces[0].size == 0) return part_of(pieces[0], offset, size);

  Expression joined = Expression::constant(0);
  std::uint64_t start = 0;
  std::uint64_t done = 0;
  for (const Piece& piece : pieces) {
    const std::uint64_t end = start + piece.size;
    if (offset + done < end) {
      if (piece.kind == Piece::Kind::Gone) break;
      const std::uint64_t from = offset + done - start;
      const std::uint64_t length = std::min(size - done, piece.size - from);
      if (length == size) return part_of(piece, from, size);
      if (size > kValueBytes) return gone("it is spread over several places");
      joined = Expression::binary(Op::Or, joined,
                                  with(Op::ShiftLeft, bytes_of(piece, from, length), 8 * done));
      done += length;
      if (done == size) return value(joined);
    }
    start = end;
  }
  return gone("the compiler did not keep that part of it");
}

std::string to_string(const Expression& expression) {
  constexpr auto kSigns = std::to_array<std::string_view>(
      {"+", "-", "*", "/", "&", "|", "^", "<<", ">>", ">>s", "==", "!=", "<", "<="});
  const auto operand = [&](std::size_t index) {
    const Expression& inner = expression.operands[index];
    return inner.operands.size() == 2 ? "(" + to_string(inner) + ")" : to_string(inner);
  };
  const SymbolicAddress& address = expression.address;
  switch (expression.op) {
    case Op::Constant:
      return std::to_string(expression.value);
    case Op::Register:
      return fmt::format("r{}", expression.value);
    case Op::FloatWord:
      return fmt::format("f{}", expression.value);
    case Op::OnEntry:
      return fmt::format("entry({})", to_string(expression.operands[0]));
    case Op::Symbol:
      return fmt::format("&{}{}{}{:+}", address.module, address.module.empty() ? "" : ":",
                         address.symbol, address.offset);
    case Op::Load:
      return fmt::format("load{}({})", expression.value, to_string(expression.operands[0]));
    case Op::SignExtend:
      return fmt::format("signed{}({})", expression.value, to_string(expression.operands[0]));
    default:
      const auto sign = static_cast<std::size_t>(expression.op) - static_cast<std::size_t>(Op::Add);
      return fmt::format("{} {} {}", operand(0), kSigns.at(sign), operand(1));
  }
}

std::string to_string(const Location& location) {
  if (location.is_gone()) return "gone";
  std::string text;
  for (const Piece& piece : location.pieces) {
    std::string part = piece.kind == Piece::Kind::Gone ? "gone" : to_string(piece.expression);
    if (piece.kind == Piece::Kind::Memory) part = fmt::format("mem({})", part);
    if (piece.size == 0) return part;
    text += fmt::format("{}{}:{}", text.empty() ? "{" : ", ", part, piece.size);
  }
  return text + "}";
}

}  // namespace tapvm::target
