// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/emit/encoder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/diagnostics/diagnostic.hpp"

namespace tapvm::emission {
namespace {

void check_limit(const ir::Function& function, std::size_t count, std::size_t limit,
                 const char* what, const char* cure) {
  if (count <= limit) return;
  throw CompileError(function.location,
                     fmt::format("this needs {} {}, but the limit is {}", count, what, limit))
      .hint(cure);
}

void check_limits(const ir::Function& function, const tvm_function& record) {
  constexpr const char* kSplit = "keep some in an array, or move part of the code into a function";
  check_limit(function, record.int_registers, TVM_MAX_INT_REGISTERS, "integers at once", kSplit);
  check_limit(function, record.string_registers, TVM_MAX_STRING_REGISTERS, "strings at once",
              kSplit);
  check_limit(function, std::max(record.entry_ints, record.entry_strings), TVM_MAX_ENTRY_SLOTS,
              "@entry values of one type", "combine some with sprintf() inside one @entry()");
}

bool can_fail(const ir::Instruction& instruction) {
  if (instruction.is_intrinsic()) return instruction.raises;
  return (ir::describe(instruction.opcode).flags & TVM_OP_FAILS) != 0;
}

void count_entry_slot(const ir::Instruction& instruction, tvm_function& record) {
  if (instruction.opcode == TVM_ELOAD || instruction.opcode == TVM_ESTORE) {
    record.entry_ints = std::max(record.entry_ints, instruction.subject() + 1);
  } else if (instruction.opcode == TVM_ELOAD_S || instruction.opcode == TVM_ESTORE_S) {
    record.entry_strings = std::max(record.entry_strings, instruction.subject() + 1);
  }
}

}  // namespace

Encoder::Encoder(const ir::Module& module, const std::vector<std::uint32_t>& order, Image& image)
    : module_(module), image_(image), prints_(module, image), numbers_(module.functions.size()) {
  for (std::uint32_t number = 0; number < order.size(); ++number) numbers_[order[number]] = number;
}

void Encoder::add(const ir::Function& function, ir::Frame frame, const Needs& needs) {
  find_offsets(function);

  tvm_function record{};
  record.name = image_.strings.intern(function.name);
  record.result = function.result;
  for (const ir::Operand parameter : function.parameters) {
    ++(parameter.is_string() ? record.string_parameters : record.int_parameters);
  }
  record.int_registers = frame.ints;
  record.string_registers = frame.strings;
  record.read_locks = needs.locks.reads;
  record.write_locks = needs.locks.writes;
  record.context = needs.context;

  const auto start = static_cast<std::uint32_t>(image_.instructions.size());
  for (const ir::Instruction& instruction : function.code) {
    if (instruction.is_label()) continue;
    add_instruction(instruction, start);
    count_entry_slot(instruction, record);
    ++record.instruction_count;
  }
  check_limits(function, record);
  image_.functions.push_back(record);
}

void Encoder::find_offsets(const ir::Function& function) {
  offsets_.assign(function.label_count, 0);
  std::uint32_t offset = 0;
  for (const ir::Instruction& instruction : function.code) {
    if (instruction.is_label()) offsets_[instruction.label()] = offset;
    if (!instruction.is_label()) ++offset;
  }
}

void Encoder::add_instruction(const ir::Instruction& instruction, std::uint32_t function_start) {
  const auto here = static_cast<std::uint32_t>(image_.instructions.size());
  const std::vector<tvm_operand> operands = operands_of(instruction);
  image_.instructions.push_back({instruction.opcode, static_cast<u16>(operands.size()),
                                 static_cast<u32>(image_.operands.size()), TVM_NOWHERE});
  image_.operands.insert(image_.operands.end(), operands.begin(), operands.end());
  if (instruction.guard != ir::kNoLabel)
    add_guard(here, function_start + offsets_[instruction.guard]);

  const bool loops =
      instruction.is_jump() && function_start + offsets_[instruction.label()] <= here;
  image_.origins.push_back(loops || can_fail(instruction) ? instruction.location : Location{});
  if (image_.origins.back().known() && !instruction.inlined_at.empty()) {
    image_.inlined_at[here] = instruction.inlined_at;
  }
}

// A guard covers only what can raise, as the analyses assumed.
void Encoder::add_guard(std::uint32_t instruction, std::uint32_t target) {
  std::vector<tvm_guard>& guards = image_.guards;
  if (guards.empty() || guards.back().end != instruction || guards.back().target != target) {
    guards.push_back({instruction, instruction, target});
  }
  ++guards.back().end;
}

std::vector<tvm_operand> Encoder::operands_of(const ir::Instruction& instruction) {
  if (instruction.opcode == TVM_PRINT) return prints_.operands_of(instruction);
  std::vector<tvm_operand> operands;
  const char* letter = ir::describe(instruction.opcode).operands;
  for (const ir::Operand operand : instruction.operands) {
    operands.push_back({encode(operand, *letter), operand.kind});
    if (*letter != '*') ++letter;
  }
  return operands;
}

std::int64_t Encoder::encode(ir::Operand operand, char letter) {
  if (operand.is_text() || letter == 'P')
    return image_.strings.intern(module_.strings[operand.id()]);
  switch (letter) {
    case 'L':
      return offsets_[operand.id()];
    case 'F':
      return numbers_[operand.id()];
    case 'X':
      return std::ssize(image_.name_tables) +
             image_.regex_tables.intern(module_.regex_tables[operand.id()]);
    case 'Y':
      return address_number(module_.addresses[operand.id()]);
    default:
      return operand.value;
  }
}

std::uint32_t Encoder::address_number(const ir::Address& address) {
  const tvm_address record{image_.strings.intern(address.module),
                           image_.strings.intern(address.symbol), address.offset};
  const auto [known, is_new] = addresses_.try_emplace({record.module, record.symbol, record.offset},
                                                      static_cast<u32>(image_.addresses.size()));
  if (is_new) image_.addresses.push_back(record);
  return known->second;
}

}  // namespace tapvm::emission
