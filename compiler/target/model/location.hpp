// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tapvm::target {

/// An address as its object was linked. It means nothing to a running kernel.
using Address = std::uint64_t;

/// An address in the form that the module resolves, whatever KASLR did.
struct SymbolicAddress {
  std::string module;  ///< Empty for the kernel.
  std::string symbol;
  std::int64_t offset = 0;

  bool operator==(const SymbolicAddress&) const = default;
};

/// A computation at a probe hit. Every operation is on 64 bits: where a 32-bit target needs
/// wrapping or sign extension, the tree spells it out.
struct Expression {
  enum class Op : std::uint8_t {
    Constant,    ///< `value`
    Register,    ///< DWARF register number `value`, zero-extended
    Symbol,      ///< the run-time value of `address`
    Load,        ///< `value` bytes (1, 2, 4 or 8) at operands[0], zero-extended
    SignExtend,  ///< the low `value` bytes of operands[0]
    FloatWord,   ///< word `value` of the floating-point registers, laid end to end
    OnEntry,     ///< in a return probe, what operands[0] was when the function was called
    // The rest have two operands.
    Add,
    Subtract,
    Multiply,
    Divide,  ///< signed
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,  ///< logical
    ShiftRightSigned,
    Equal,  ///< comparisons are signed and give 0 or 1
    NotEqual,
    Less,
    LessEqual,
  };

  Op op = Op::Constant;
  std::int64_t value = 0;
  SymbolicAddress address;
  std::vector<Expression> operands;

  static Expression constant(std::int64_t value);
  static Expression reg(unsigned dwarf_number);
  /// From that byte of the floating-point registers to the end of its word.
  static Expression float_bytes(unsigned offset);
  static Expression on_entry(Expression operand);
  static Expression symbol(SymbolicAddress address);
  static Expression load(Expression address, unsigned size);
  static Expression sign_extend(Expression operand, unsigned size);
  /// Folds constants and chains of additions.
  static Expression binary(Op op, Expression left, Expression right);

  bool operator==(const Expression&) const = default;
};

/// Where some consecutive bytes of a variable are.
struct Piece {
  enum class Kind : std::uint8_t {
    Gone,
    Memory,  ///< `expression` is their address.
    Value,   ///< They are the low bytes of `expression`; the bits above are arbitrary.
  };

  Kind kind = Kind::Gone;
  Expression expression;
  std::uint64_t size = 0;  ///< Bytes; 0 in a lone piece, which holds the whole variable.

  bool operator==(const Piece&) const = default;
};

struct Location {
  std::vector<Piece> pieces;  ///< Lowest bytes first; empty if the whole variable is gone.
  std::string why_gone;       ///< Completes "$x is not available here: ...".

  static Location gone(std::string why);
  static Location memory(Expression address);
  static Location value(Expression value);

  [[nodiscard]] bool is_gone() const { return pieces.empty(); }
  /// Bytes [offset, offset + size) as one lone piece: Memory if they are together in memory,
  /// otherwise a Value (size at most 8) put together from the pieces. Gone if any byte is.
  [[nodiscard]] Location slice(std::uint64_t offset, std::uint64_t size) const;

  bool operator==(const Location&) const = default;
};

/// For tests and verbose output: "r5", "mem(r7 + 8)", "{r2:4, r3:4}", "gone".
[[nodiscard]] std::string to_string(const Expression& expression);
[[nodiscard]] std::string to_string(const Location& location);

}  // namespace tapvm::target
