// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The intermediate form: the machine's own instructions, over unlimited registers and with labels.
//
// Every pass keeps three properties, which let each analysis work in one or two sweeps:
// - A register is written, on every path, before it is read.
// - A label is the target of forward jumps or of backward ones, never both. The second kind heads
//   a loop, which ends at its last backward jump and is entered only by falling into the label.
// - Loops nest.

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "bytecode/format/image.h"
#include "compiler/diagnostics/source.hpp"

namespace tapvm {
struct Handler;
}

namespace tapvm::ir {

using Label = std::uint32_t;
inline constexpr Label kNoLabel = UINT32_MAX;

// A tvm_opcode, or one of the two below.
using Opcode = std::uint16_t;
inline constexpr Opcode kLabel = TVM_OPCODE_COUNT;
inline constexpr Opcode kRemoved = TVM_OPCODE_COUNT + 1;  // Until the next tidy().

// Integer and string registers share one numbering until they are allocated.
struct Operand {
  tvm_operand_kind kind = TVM_OPERAND_INT;
  std::int64_t value = 0;

  bool is_register() const {
    return kind == TVM_OPERAND_INT_REGISTER || kind == TVM_OPERAND_STRING_REGISTER;
  }
  bool is_string() const {
    return kind == TVM_OPERAND_STRING_REGISTER || kind == TVM_OPERAND_STRING;
  }
  bool is_number() const { return kind == TVM_OPERAND_INT; }
  bool is_text() const { return kind == TVM_OPERAND_STRING; }
  std::uint32_t id() const { return static_cast<std::uint32_t>(value); }
  bool operator==(const Operand&) const = default;
};

inline Operand number(std::int64_t value) {
  return {TVM_OPERAND_INT, value};
}

// A label, function, global, format or any other operand that is not a value.
inline Operand selector(std::uint32_t value) {
  return {TVM_OPERAND_INDEX, value};
}

// What isa/opcodes.def says of an opcode; nothing for kLabel and kRemoved.
inline const tvm_opcode_info& describe(Opcode opcode) {
  static constexpr tvm_opcode_info kNothing{"", "", 0};
  return opcode < TVM_OPCODE_COUNT ? tvm_opcodes[opcode] : kNothing;
}

struct Instruction {
  Opcode opcode = kRemoved;
  std::vector<Operand> operands{};
  Location location{};
  // Whether it can raise an error that `catch` sees. A spent budget is not one.
  bool raises = false;
  Label guard = kNoLabel;  // Where such an error goes; set only if it raises.
  // Of a print: its place in Module::meanings. Its fields are then the last operands.
  std::optional<std::uint32_t> meaning{};
  // The inlined calls of the user's functions that led to `location`, from the innermost.
  std::vector<Location> inlined_at{};

  bool is_label() const { return opcode == kLabel; }
  bool is_branch() const { return opcode >= TVM_JEQ && opcode <= TVM_JGE; }
  bool is_jump() const { return opcode == TVM_JUMP || is_branch(); }
  bool is_return() const { return opcode <= TVM_RET_S; }
  bool is_call() const { return opcode >= TVM_CALL && opcode <= TVM_CALL_S; }
  bool is_intrinsic() const { return opcode >= TVM_INTR && opcode <= TVM_INTR_S; }
  bool is_move() const { return opcode == TVM_MOVE || opcode == TVM_MOVE_S; }
  bool stops() const { return (describe(opcode).flags & TVM_OP_STOPS) != 0; }

  // The result, if there is one, is the first operand; the rest are inputs.
  bool has_result() const {
    const char first = describe(opcode).operands[0];
    return first == 'D' || first == 'T';
  }
  Operand result() const { return operands.front(); }
  std::span<Operand> inputs() { return std::span(operands).subspan(has_result() ? 1 : 0); }
  std::span<const Operand> inputs() const {
    return std::span(operands).subspan(has_result() ? 1 : 0);
  }

  // Of a label or a jump.
  Label label() const { return operands.back().id(); }
  // The function, intrinsic, format or global that is named first.
  std::uint32_t subject() const { return inputs().front().id(); }
  bool uses_global() const {
    return (describe(opcode).flags & (TVM_OP_READS | TVM_OP_WRITES | TVM_OP_ADDS)) != 0;
  }
  // Whether computing the result is all that it does.
  bool is_pure() const;
};

Instruction make_label(Label label);
Instruction make_jump(Label label, Location location = {});
Instruction make_move(Operand to, Operand from);
// Computes 1 where the branch `test` would be taken, else 0.
Instruction make_comparison(Operand result, Opcode test, Operand left, Operand right);
// The branch that is taken where a comparison gives 1; nothing for other opcodes.
std::optional<Opcode> test_of_comparison(Opcode opcode);

// For TVM_JEQ to TVM_JGE.
Opcode negate_branch(Opcode opcode);
Opcode mirror_branch(Opcode opcode);  // The same test with its operands swapped.
bool branch_taken(Opcode opcode, std::int64_t left, std::int64_t right);

struct Function {
  std::string name;
  Location location;
  tvm_type result = TVM_TYPE_NONE;
  std::vector<Operand> parameters;  // In the order of a call's arguments: integers first.
  std::vector<Instruction> code;
  std::uint32_t register_count = 0;
  std::uint32_t label_count = 0;

  Operand new_register(bool is_string) {
    return {is_string ? TVM_OPERAND_STRING_REGISTER : TVM_OPERAND_INT_REGISTER, register_count++};
  }
  Label new_label() { return label_count++; }
  int size() const { return static_cast<int>(code.size()); }
};

// Appends `to = from`, where nothing will read `from` again. If the last instruction computed
// `from`, it is made to write `to` instead.
void append_final_move(std::vector<Instruction>& code, Operand to, Operand from);

// Drops removed instructions, and labels that nothing leads to.
void tidy(Function& function);

// Numbers distinct byte strings from 0. Views of them stay valid.
class StringPool {
 public:
  std::uint32_t intern(std::string_view text);
  // A number that intern() never gives.
  std::uint32_t add_apart(std::string_view text);
  std::string_view operator[](std::uint32_t id) const { return strings_[id]; }
  std::uint32_t size() const { return static_cast<std::uint32_t>(strings_.size()); }
  Operand constant(std::string_view text) { return {TVM_OPERAND_STRING, intern(text)}; }

 private:
  std::deque<std::string> strings_;
  std::unordered_map<std::string_view, std::uint32_t> ids_;
};

struct Address {
  std::string module;
  std::string symbol;
  std::int64_t offset = 0;
};

// What a print stands for, besides its text.
struct Meaning {
  tvm_meaning_kind kind{};
  std::string name;
  std::vector<std::string> fields{};
  // More fields, which are arguments that the format has anyway: a name and a place for each.
  std::vector<std::pair<std::string, std::uint32_t>> named_arguments{};
};

// The functions that the sites of one handler run.
struct Probe {
  const Handler* handler = nullptr;
  tvm_probe_kind kind{};
  std::uint32_t function = 0;
  std::optional<std::uint32_t> entry_function{};
};

// Globals, and the functions that are not handlers, keep the numbers that they have in the Program.
struct Module {
  StringPool strings;
  StringPool regex_tables;
  std::vector<Address> addresses;
  std::vector<Meaning> meanings;
  std::vector<Function> functions;
  std::vector<Probe> probes;
  // For each array that has some, the keys that are packed stacks, one to a bit.
  std::unordered_map<std::uint32_t, std::uint32_t> stack_keys;
};

}  // namespace tapvm::ir
