// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/user/operands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <optional>

#include "compiler/diagnostics/diagnostic.hpp"
#include "compiler/probes/values/lower.hpp"

namespace tapvm::probes {
namespace {

using target::Expression;

// Reads an operand from left to right.
class OperandReader {
 public:
  OperandReader(target::Object& object, std::string_view argument)
      : object_(object), machine_(object.architecture()), whole_(argument), rest_(argument) {}

  Expr read() && {
    // Without a size, it is a long.
    std::int64_t size = -std::int64_t{machine_.word_size};
    if (const std::size_t at = rest_.find('@'); at <= 3) {
      size = number().value_or(0);
      take("f");
      require(take("@") && size >= -8 && size <= 8 &&
              std::has_single_bit(static_cast<unsigned>(std::abs(size))));
    }
    size_ = static_cast<unsigned>(std::abs(size));
    const Expression value = operand();
    require(rest_.empty());
    return extend(lower(value, Space::kUser), size_ * 8, size < 0);
  }

 private:
  void require(bool holds) const {
    if (holds) return;
    throw CompileError(
        fmt::format("the marker keeps this argument where a probe cannot read it ({})", whole_))
        .hint(
            "tapvm -L 'PROBE POINT' lists those that it can; @defined() tests for one in a script");
  }

  bool take(std::string_view text) {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  std::optional<std::int64_t> number() {
    const std::string text(rest_);
    char* end = nullptr;
    const auto value = static_cast<std::int64_t>(std::strtoull(text.c_str(), &end, 0));
    if (end == text.c_str()) return std::nullopt;
    rest_.remove_prefix(static_cast<std::size_t>(end - text.c_str()));
    return value;
  }

  std::string word() {
    take("");
    const std::string text(rest_.substr(0, rest_.find_first_of(" ,()[]+-@:")));
    rest_.remove_prefix(text.size());
    return text;
  }

  static Expression sum(Expression left, Expression right) {
    return Expression::binary(Expression::Op::Add, std::move(left), std::move(right));
  }

  Expression memory(Expression address) const {
    if (machine_.word_size == 4) {
      address = Expression::binary(Expression::Op::And, std::move(address),
                                   Expression::constant(0xffffffff));
    }
    return Expression::load(std::move(address), size_);
  }

  Expression named_register(std::string_view name) const {
    const target::Register* found = machine_.find_register(name);
    require(found != nullptr && found->dwarf_number >= 0);
    return Expression::reg(static_cast<unsigned>(found->dwarf_number));
  }

  // A 32-bit machine has a 64-bit value in this register and the next.
  Expression with_upper_half(const Expression& low) const {
    if (size_ <= machine_.word_size) return low;
    require(machine_.instructions == target::InstructionSet::kArm);
    const Expression high = named_register(fmt::format("r{}", low.value + 1));
    return sum(low, Expression::binary(Expression::Op::ShiftLeft, high, Expression::constant(32)));
  }

  // A part of a register is read as the whole, since the size cuts it.
  Expression x86_register() {
    std::string name = word();
    if (name.size() == 2 && name[1] == 'h') {
      return Expression::binary(Expression::Op::ShiftRight,
                                named_register(std::string{name[0], 'x'}), Expression::constant(8));
    }
    if (name.size() == 2 && name[1] == 'l') name[1] = 'x';
    if (name.size() > 2 && machine_.find_register(name) == nullptr) name.pop_back();
    return named_register(name);
  }

  // Numbers and symbols, with `+` between them.
  Expression x86_displacement() {
    Expression total = Expression::constant(0);
    while (!rest_.empty() && !rest_.starts_with('(')) {
      take("+");
      if (const std::optional<std::int64_t> value = number()) {
        total = sum(std::move(total), Expression::constant(*value));
        continue;
      }
      const std::vector<target::Symbol> symbols = object_.symbols(word());
      require(symbols.size() == 1);
      total =
          sum(Expression::symbol(object_.data_address(symbols.front().address)), std::move(total));
      has_symbol_ = true;
      is_from_table_ = take("@GOTOFF");
    }
    return total;
  }

  Expression x86_operand() {
    if (take("%")) return with_upper_half(x86_register());
    if (take("$")) return x86_displacement();
    require(!rest_.empty());
    Expression address = x86_displacement();
    if (!take("(")) return memory(std::move(address));
    // The instruction pointer or the table's register only leads to the symbol.
    if (take("%rip")) {
      require(has_symbol_);
    } else if (take("%")) {
      Expression base = x86_register();
      if (!is_from_table_) address = sum(std::move(base), std::move(address));
    }
    if (take(",")) {
      require(take("%"));
      const Expression index = x86_register();
      const std::int64_t scale = take(",") ? number().value_or(1) : 1;
      address = sum(std::move(address), Expression::binary(Expression::Op::Multiply, index,
                                                           Expression::constant(scale)));
    }
    require(take(")"));
    return memory(std::move(address));
  }

  Expression arm_term() {
    take("#");
    if (const std::optional<std::int64_t> value = number()) return Expression::constant(*value);
    std::string name = word();
    if (name == "xzr" || name == "wzr") return Expression::constant(0);
    if (name == "sl") name = "r10";
    if (name.starts_with('w')) name[0] = 'x';
    // It reads ahead of the marker.
    require(name != "pc");
    return named_register(name);
  }

  Expression arm_operand() {
    if (!take("[")) {
      const Expression value = arm_term();
      return value.op == Expression::Op::Register ? with_upper_half(value) : value;
    }
    Expression address = arm_term();
    if (take(",")) {
      Expression offset = arm_term();
      if (take(",")) {
        require(take("lsl") || take("asl"));
        offset = Expression::binary(Expression::Op::ShiftLeft, std::move(offset), arm_term());
      }
      address = sum(std::move(address), std::move(offset));
    }
    require(take("]"));
    return memory(std::move(address));
  }

  Expression riscv_register() {
    const std::string name = word();
    return name == "zero" ? Expression::constant(0) : named_register(name);
  }

  Expression riscv_operand() {
    const std::optional<std::int64_t> value = number();
    if (!take("(")) return value ? Expression::constant(*value) : riscv_register();
    Expression address = sum(riscv_register(), Expression::constant(value.value_or(0)));
    require(take(")"));
    return memory(std::move(address));
  }

  Expression operand() {
    switch (machine_.instructions) {
      case target::InstructionSet::kX86:
        return x86_operand();
      case target::InstructionSet::kArm:
      case target::InstructionSet::kArm64:
        return arm_operand();
      case target::InstructionSet::kRiscv:
        return riscv_operand();
    }
    std::abort();
  }

  target::Object& object_;
  const target::Architecture& machine_;
  std::string_view whole_;
  std::string_view rest_;
  unsigned size_ = 0;
  bool has_symbol_ = false;
  bool is_from_table_ = false;
};

}  // namespace

std::vector<std::string> split_operands(std::string_view arguments) {
  std::vector<std::string> operands(1);
  bool is_bracketed = false;
  for (const char letter : arguments) {
    is_bracketed =
        letter == '[' || letter == '(' || (is_bracketed && letter != ']' && letter != ')');
    if (letter == ' ' && !is_bracketed) {
      operands.emplace_back();
    } else {
      operands.back() += letter;
    }
  }
  std::erase(operands, "");
  return operands;
}

Expr operand_value(target::Object& object, std::string_view argument) {
  return OperandReader(object, argument).read();
}

}  // namespace tapvm::probes
