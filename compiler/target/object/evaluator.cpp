// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/object/evaluator.hpp"

#include <cstdlib>
#include <optional>
#include <utility>

#include "compiler/target/object/object.hpp"

namespace tapvm::target {
namespace {

using Op = Expression::Op;

constexpr const char* kTooComplex = "the compiler describes it in a way that is not supported";
constexpr const char* kNoFrame = "the layout of the stack frame is not known at this address";
/// Duplication can double a tree at every step.
constexpr std::size_t kMaxNodes = 256;

/// Ends the evaluation of one piece.
struct Unavailable {
  std::string why;
};

std::size_t count_nodes(const Expression& expression) {
  std::size_t count = 1;
  for (const Expression& operand : expression.operands) count += count_nodes(operand);
  return count;
}

std::optional<Op> plain_operator(Operation::Code code) {
  switch (code) {
    case Operation::kPlus:
      return Op::Add;
    case Operation::kMinus:
      return Op::Subtract;
    case Operation::kMultiply:
      return Op::Multiply;
    case Operation::kAnd:
      return Op::And;
    case Operation::kOr:
      return Op::Or;
    case Operation::kXor:
      return Op::Xor;
    case Operation::kShiftLeft:
      return Op::ShiftLeft;
    default:
      return std::nullopt;
  }
}

/// An entry of the stack.
struct Operand {
  Expression tree;
  std::int64_t type = 0;  ///< As Operation::kConvert gives it.
};

/// Runs DWARF's stack machine on trees. Bits above an entry's width are left arbitrary on the
/// stack, and settled only where an operation would see them.
class Machine {
 public:
  Machine(Object& object, const Moment& moment)
      : object_(object), architecture_(object.architecture()), moment_(moment) {}

  Piece run(std::span<const Operation> program) {
    if (program.empty()) throw Unavailable{"it was optimized out"};
    const Operation& first = program.front();
    if (program.size() == 1 && first.code == Operation::kRegister) {
      return {Piece::Kind::Value, reg(first.operand)};
    }
    if (program.size() == 1 && first.code == Operation::kWideConstant) {
      return {Piece::Kind::Value, Expression::constant(first.operand)};
    }
    const bool is_value = program.back().code == Operation::kStackValue;
    for (const Operation& operation : program.first(program.size() - (is_value ? 1 : 0))) {
      step(operation);
    }
    return is_value ? Piece{Piece::Kind::Value, final_value(pop())}
                    : Piece{Piece::Kind::Memory, as_address(pop())};
  }

 private:
  void step(const Operation& operation) {
    const Operand operand{Expression::constant(operation.operand)};
    switch (operation.code) {
      case Operation::kConstant:
        return push(operand);
      case Operation::kAddress:
        return push({address(static_cast<Address>(operation.operand))});
      case Operation::kRegisterValue:
        return push({reg(operation.operand)});
      case Operation::kFrameAddress:
        return push({frame_address()});
      case Operation::kFrameOffset:
        return push(Op::Add, {frame_base()}, operand);
      case Operation::kPlusConstant:
        return push(Op::Add, pop(), operand);
      case Operation::kLoad:
        return load(operation.operand);
      case Operation::kConvert:
        return push({widened(pop()), operation.operand});
      case Operation::kNegate:
        return push(Op::Multiply, pop(), {Expression::constant(-1)});
      case Operation::kNot:
        return push(Op::Xor, pop(), {Expression::constant(-1)});
      case Operation::kDuplicate:
        return push(peek(0));
      case Operation::kOver:
        return push(peek(1));
      case Operation::kSwap:
        return std::swap(peek(0), peek(1));
      case Operation::kRotate:
        std::swap(peek(0), peek(1));
        return std::swap(peek(1), peek(2));
      case Operation::kDrop:
        pop();
        return;
      default:
        return step_binary(operation.code);
    }
  }

  void step_binary(Operation::Code code) {
    const Operand right = pop();
    const Operand left = pop();
    if (const std::optional<Op> op = plain_operator(code)) return push(*op, left, right);
    switch (code) {
      case Operation::kShiftRight:
        return push(Op::ShiftRight, {with_zeros(left), left.type}, {with_zeros(right)});
      case Operation::kShiftRightSigned:
        return push(Op::ShiftRightSigned, {with_sign(left), left.type}, {with_sign(right)});
      case Operation::kDivide:
        return push(Op::Divide, {as_number(left), left.type}, {as_number(right)});
      case Operation::kEqual:
        return compare(Op::Equal, left, right);
      case Operation::kNotEqual:
        return compare(Op::NotEqual, left, right);
      case Operation::kLess:
        return compare(Op::Less, left, right);
      case Operation::kLessEqual:
        return compare(Op::LessEqual, left, right);
      case Operation::kGreater:
        return compare(Op::Less, right, left);
      case Operation::kGreaterEqual:
        return compare(Op::LessEqual, right, left);
      default:
        throw Unavailable{kTooComplex};
    }
  }

  void load(std::int64_t size) {
    if (size != 1 && size != 2 && size != 4 && size != 8) throw Unavailable{kTooComplex};
    push({Expression::load(as_address(pop()), static_cast<unsigned>(size))});
  }

  [[nodiscard]] Expression with_zeros(const Operand& value) const {
    if (value.type == 0) return as_unsigned(value.tree);
    if (value.type <= -8 || value.type >= 8) return value.tree;
    const std::int64_t mask = (std::int64_t{1} << 8 * std::abs(value.type)) - 1;
    return Expression::binary(Op::And, value.tree, Expression::constant(mask));
  }

  [[nodiscard]] Expression with_sign(const Operand& value) const {
    if (value.type <= -8 || value.type >= 8) return value.tree;
    const auto bytes = static_cast<unsigned>(std::abs(value.type));
    return Expression::sign_extend(value.tree, bytes != 0 ? bytes : architecture_.word_size);
  }

  [[nodiscard]] Expression widened(const Operand& value) const {
    return value.type < 0 ? with_sign(value) : with_zeros(value);
  }

  [[nodiscard]] Expression final_value(const Operand& value) const {
    return value.type == 0 ? value.tree : widened(value);
  }

  /// For a signed operation on 64 bits.
  [[nodiscard]] Expression as_number(const Operand& value) const {
    if (value.type >= 8) throw Unavailable{kTooComplex};
    return value.type > 0 ? with_zeros(value) : with_sign(value);
  }

  [[nodiscard]] Expression as_unsigned(Expression value) const {
    const bool is_clean =
        value.op == Op::Register || value.op == Op::Load || value.op == Op::Symbol;
    if (architecture_.word_size == 8 || is_clean) return value;
    return Expression::binary(Op::And, std::move(value), Expression::constant(0xffffffff));
  }

  /// A base and a small offset do not wrap, and are kept in that simple shape.
  [[nodiscard]] Expression as_address(const Operand& operand) const {
    Expression value = final_value(operand);
    constexpr std::int64_t kSmall = 1 << 20;
    if (value.op != Op::Add) return as_unsigned(std::move(value));
    const Expression& offset = value.operands[1];
    if (offset.op != Op::Constant || offset.value < -kSmall || offset.value > kSmall) {
      return as_unsigned(std::move(value));
    }
    return Expression::binary(Op::Add, as_unsigned(value.operands[0]), offset);
  }

  [[nodiscard]] Expression reg(std::int64_t number) const {
    const std::optional<unsigned> offset = architecture_.float_offset(number);
    if (offset && object_.binary() != nullptr) return Expression::float_bytes(*offset);
    if (const std::span<const unsigned> numbers = architecture_.kernel_numbers; !numbers.empty()) {
      const auto index = static_cast<std::size_t>(number);
      number = index < numbers.size() ? numbers[index] : ~0U;
    }
    if (architecture_.dwarf_register(static_cast<unsigned>(number)) == nullptr) {
      throw Unavailable{"it is in a register that a probe cannot read"};
    }
    return Expression::reg(static_cast<unsigned>(number));
  }

  Expression address(Address linked) {
    try {
      SymbolicAddress symbolic = object_.data_address(linked);
      if (symbolic.symbol.empty()) return Expression::constant(symbolic.offset);
      return Expression::symbol(std::move(symbolic));
    } catch (const NoAnchor& error) {
      throw Unavailable{error.what()};
    }
  }

  Expression frame_address() {
    if (!moment_.is_routine_entry) return in_frame(&Frame::address, Moment{});
    return Expression::binary(
        Op::Add, Expression::reg(architecture_.stack_pointer),
        Expression::constant(architecture_.convention.stack_arguments_offset));
  }

  Expression frame_base() { return in_frame(&Frame::base, moment_); }

  Expression in_frame(LocationList Frame::*list, const Moment& inner) {
    if (moment_.frame == nullptr || is_nested_in_ == list) throw Unavailable{kNoFrame};
    const Program* program = program_at(moment_.frame->*list, moment_.address, false);
    if (program == nullptr) throw Unavailable{kNoFrame};
    Machine machine(object_, inner);
    machine.is_nested_in_ = list;
    return machine.run(*program).expression;
  }

  void push(Operand value) {
    if (count_nodes(value.tree) > kMaxNodes) throw Unavailable{kTooComplex};
    stack_.push_back(std::move(value));
  }

  void push(Op op, const Operand& left, const Operand& right) {
    push({Expression::binary(op, left.tree, right.tree), left.type});
  }

  void compare(Op op, const Operand& first, const Operand& second) {
    push(op, {as_number(first)}, {as_number(second)});
  }

  Operand& peek(std::size_t depth) {
    if (depth >= stack_.size()) throw Unavailable{kTooComplex};
    return stack_[stack_.size() - 1 - depth];
  }

  Operand pop() {
    Operand top = std::move(peek(0));
    stack_.pop_back();
    return top;
  }

  Object& object_;
  const Architecture& architecture_;
  Moment moment_;
  LocationList Frame::*is_nested_in_ = nullptr;
  std::vector<Operand> stack_;
};

}  // namespace

Location evaluate(Object& object, const Program& program, const Moment& moment) {
  Location location;
  bool any_is_left = false;
  const auto add_piece = [&](std::span<const Operation> part, std::uint64_t size) {
    Piece piece;
    try {
      piece = Machine(object, moment).run(part);
      any_is_left = true;
    } catch (const Unavailable& unavailable) {
      location.why_gone = unavailable.why;
    }
    piece.size = size;
    location.pieces.push_back(std::move(piece));
  };

  const std::span<const Operation> all(program);
  std::size_t start = 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i].code != Operation::kPiece) continue;
    if (all[i].operand <= 0) return Location::gone(kTooComplex);
    add_piece(all.subspan(start, i - start), static_cast<std::uint64_t>(all[i].operand));
    start = i + 1;
  }
  if (start == 0) add_piece(all, 0);
  if (!any_is_left) return Location::gone(location.why_gone);
  location.why_gone.clear();
  return location;
}

}  // namespace tapvm::target
