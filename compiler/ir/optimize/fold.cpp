// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/ir/optimize/fold.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "bytecode/isa/arithmetic.h"
#include "compiler/ir/format.hpp"

namespace tapvm::ir {
namespace {

// `s = s . s`, repeated, must not double the compiler's work each time.
constexpr std::size_t kLongestConcatenation = 256;

bool become_move(Instruction& instruction, Operand from) {
  instruction =
      instruction.result() == from ? Instruction{} : make_move(instruction.result(), from);
  return true;
}

std::int64_t evaluate(Opcode opcode, std::int64_t a, std::int64_t b) {
  switch (opcode) {
    case TVM_ADD:
      return tvm_add(a, b);
    case TVM_SUB:
      return tvm_sub(a, b);
    case TVM_MUL:
      return tvm_mul(a, b);
    case TVM_DIV:
      return tvm_div(a, b);
    case TVM_MOD:
      return tvm_mod(a, b);
    case TVM_AND:
      return a & b;
    case TVM_OR:
      return a | b;
    case TVM_XOR:
      return a ^ b;
    case TVM_SHL:
      return tvm_shl(a, b);
    case TVM_SAR:
      return tvm_sar(a, b);
    case TVM_SHR:
      return tvm_shr(a, b);
    default:
      return branch_taken(*test_of_comparison(opcode), a, b) ? 1 : 0;
  }
}

bool commutes(Opcode opcode) {
  return opcode == TVM_ADD || opcode == TVM_MUL || opcode == TVM_AND || opcode == TVM_OR ||
         opcode == TVM_XOR || opcode == TVM_EQ || opcode == TVM_NE;
}

// The result of `left OP right`, where that is `left` itself or does not depend on it.
std::optional<Operand> shortcut(Opcode opcode, Operand left, std::int64_t right) {
  const bool shifts = opcode == TVM_SHL || opcode == TVM_SAR || opcode == TVM_SHR;
  if (shifts && (right & 63) == 0) return left;
  if (right == 0 && (opcode == TVM_ADD || opcode == TVM_OR || opcode == TVM_XOR)) return left;
  if (right == 0 && (opcode == TVM_MUL || opcode == TVM_AND)) return number(0);
  if (right == 1 && (opcode == TVM_MUL || opcode == TVM_DIV)) return left;
  if (right == -1 && opcode == TVM_AND) return left;
  return std::nullopt;
}

bool fold_arithmetic(Instruction& instruction) {
  Operand& left = instruction.operands[1];
  Operand& right = instruction.operands[2];
  if (left.is_number() && !right.is_number() && commutes(instruction.opcode))
    std::swap(left, right);
  if (!right.is_number()) return false;
  if (instruction.opcode == TVM_DIV || instruction.opcode == TVM_MOD) {
    if (right.value == 0) return false;
    instruction.raises = false;
    instruction.guard = kNoLabel;
  }
  if (left.is_number()) {
    return become_move(instruction, number(evaluate(instruction.opcode, left.value, right.value)));
  }
  if (instruction.opcode == TVM_SUB) {
    instruction.opcode = TVM_ADD;
    right.value = tvm_sub(0, right.value);
  }
  const std::optional<Operand> result = shortcut(instruction.opcode, left, right.value);
  return result && become_move(instruction, *result);
}

bool fold_branch(Instruction& instruction) {
  Operand& left = instruction.operands[0];
  Operand& right = instruction.operands[1];
  if (left == right || (left.is_number() && right.is_number())) {
    const bool taken = branch_taken(instruction.opcode, left.value, right.value);
    instruction = taken ? make_jump(instruction.label(), instruction.location) : Instruction{};
    return true;
  }
  if (left.is_number()) {
    std::swap(left, right);
    instruction.opcode = mirror_branch(instruction.opcode);
  }
  return false;
}

std::optional<std::string_view> uncut_text(Operand operand, const StringPool& strings) {
  if (!operand.is_text() || strings[operand.id()].size() >= kLeastStringSize) return std::nullopt;
  return strings[operand.id()];
}

bool fold_concatenation(Instruction& instruction, StringPool& strings) {
  const Operand left = instruction.operands[1];
  const Operand right = instruction.operands[2];
  if (uncut_text(left, strings) == "") return become_move(instruction, right);
  if (uncut_text(right, strings) == "") return become_move(instruction, left);
  if (!left.is_text() || !right.is_text()) return false;
  const std::string_view head = strings[left.id()];
  const std::string_view tail = strings[right.id()];
  return head.size() + tail.size() <= kLongestConcatenation &&
         become_move(instruction, strings.constant(std::string(head).append(tail)));
}

bool fold_string_comparison(Instruction& instruction, const StringPool& strings) {
  const auto left = uncut_text(instruction.operands[1], strings);
  const auto right = uncut_text(instruction.operands[2], strings);
  return left && right &&
         become_move(instruction, number(std::clamp(left->compare(*right), -1, 1)));
}

bool fold_intrinsic(Instruction& instruction, StringPool& strings) {
  const std::uint32_t which = instruction.subject();
  if (which != TVM_INTRINSIC_strlen && which != TVM_INTRINSIC_substr) return false;
  const auto text = uncut_text(instruction.operands[2], strings);
  if (!text) return false;
  if (which == TVM_INTRINSIC_strlen) return become_move(instruction, number(std::ssize(*text)));
  const Operand start = instruction.operands[3];
  const Operand length = instruction.operands[4];
  if (!start.is_number() || !length.is_number()) return false;
  const bool is_inside = start.value >= 0 && start.value < std::ssize(*text);
  const std::int64_t size = std::clamp<std::int64_t>(length.value, 0, std::ssize(*text));
  return become_move(
      instruction, strings.constant(is_inside ? text->substr(static_cast<std::size_t>(start.value),
                                                             static_cast<std::size_t>(size))
                                              : ""));
}

// What a piece prints for a constant, if that can stand in a format.
std::optional<std::string> draw(const FormatPiece& piece, Operand value,
                                const StringPool& strings) {
  if (piece.argument_count != 1 || piece.reads_memory()) return std::nullopt;
  std::array<char, 64> buffer{};
  tvm_sink sink{buffer.data(), buffer.data() + buffer.size(), nullptr, nullptr, false};
  if (value.is_number()) {
    tvm_format_int(&sink, &piece.parsed, value.value);
  } else if (const auto text = uncut_text(value, strings)) {
    tvm_format_bytes(&sink, &piece.parsed, text->data(), static_cast<u32>(text->size()));
  } else {
    return std::nullopt;
  }
  const std::string drawn(buffer.data(), sink.at);
  if (sink.cut || drawn.find('\0') != std::string::npos) return std::nullopt;
  return drawn;
}

void append_literally(std::string& format, std::string_view text) {
  for (const char byte : text) format.append(byte == '%' ? 2 : 1, byte);
}

bool fold_format_arguments(Instruction& instruction, StringPool& strings) {
  std::span<const Operand> arguments = instruction.inputs().subspan(1);
  if (std::all_of(arguments.begin(), arguments.end(), [](Operand o) { return o.is_register(); })) {
    return false;
  }
  const std::size_t before = arguments.size();
  std::string format;
  std::vector<Operand> kept;
  for (const FormatPiece& piece : split_format(strings[instruction.subject()])) {
    const auto own = arguments.first(piece.argument_count);
    arguments = arguments.subspan(piece.argument_count);
    if (const auto drawn = own.empty() ? std::nullopt : draw(piece, own.back(), strings)) {
      append_literally(format, piece.text());
      append_literally(format, *drawn);
    } else {
      format += piece.source;
      kept.insert(kept.end(), own.begin(), own.end());
    }
  }
  if (kept.size() == before) return false;
  instruction.operands.resize(instruction.operands.size() - before);
  instruction.operands.back() = selector(strings.intern(format));
  instruction.operands.insert(instruction.operands.end(), kept.begin(), kept.end());
  return true;
}

bool fold_format(Instruction& instruction, StringPool& strings) {
  const bool changed = fold_format_arguments(instruction, strings);
  const std::string_view format = strings[instruction.subject()];
  if (instruction.opcode == TVM_PRINT) {
    if (format.empty()) instruction = {};
    return changed;
  }
  if (format == "%s") return become_move(instruction, instruction.operands.back());
  if (instruction.inputs().size() > 1) return changed;
  std::string text;
  for (const FormatPiece& piece : split_format(format)) text += piece.text();
  return become_move(instruction, strings.constant(text));
}

}  // namespace

bool fold(Instruction& instruction, StringPool& strings) {
  if (instruction.is_branch()) return fold_branch(instruction);
  if (instruction.opcode >= TVM_ADD && instruction.opcode <= TVM_LE) {
    return fold_arithmetic(instruction);
  }
  switch (instruction.opcode) {
    case TVM_MOVE:
    case TVM_MOVE_S:
      return instruction.operands[1] == instruction.result() &&
             become_move(instruction, instruction.result());
    case TVM_CONCAT:
      return fold_concatenation(instruction, strings);
    case TVM_COMPARE:
      return fold_string_comparison(instruction, strings);
    case TVM_INTR_I:
    case TVM_INTR_S:
      return fold_intrinsic(instruction, strings);
    case TVM_PRINT:
    case TVM_FORMAT:
      return !instruction.meaning && fold_format(instruction, strings);
    default:
      return false;
  }
}

}  // namespace tapvm::ir
