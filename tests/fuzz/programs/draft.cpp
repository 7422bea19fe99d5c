// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/fuzz/programs/draft.hpp"

#include <algorithm>
#include <string_view>

namespace tapvm::fuzz {
namespace {

void move_labels(std::vector<Step>& steps, int64_t from, int64_t distance) {
  const auto move = [&](int64_t& label) {
    if (label >= from) label += distance;
  };
  for (Step& step : steps) {
    if (step.guard != 0) move(step.guard);
    for (size_t i = 0; i < step.operands.size(); i++) {
      if (letter_of(step, i) == 'L') move(step.operands[i].value);
    }
  }
}

void assemble(const Function& function, test::Assembler& out) {
  const auto first = static_cast<uint32_t>(out.instructions.size());
  out.functions.push_back(function.declared);
  out.functions.back().instruction_count = 0;
  for (const Step& step : function.steps) {
    const auto at = static_cast<uint32_t>(out.instructions.size());
    const auto target = static_cast<uint32_t>(first + step.guard);
    out.emit(step.opcode, step.operands);
    if (target <= at || step.guard >= std::ssize(function.steps)) continue;
    if (out.guards.empty() || out.guards.back().end != at || out.guards.back().target != target) {
      out.guards.push_back({at, at, target});
    }
    out.guards.back().end++;
  }
}

}  // namespace

char letter_of(const Step& step, size_t operand) {
  const std::string_view letters = tvm_opcodes[step.opcode].operands;
  return letters[std::min(operand, letters.size() - 1)];
}

void Function::insert(size_t at, Step step) {
  move_labels(steps, static_cast<int64_t>(at), 1);
  steps.insert(steps.begin() + static_cast<ptrdiff_t>(at), std::move(step));
}

void Function::erase(size_t at) {
  steps.erase(steps.begin() + static_cast<ptrdiff_t>(at));
  move_labels(steps, static_cast<int64_t>(at) + 1, -1);
}

Draft::Draft(const tvm_image& image)
    : globals(image.globals, image.globals + image.global_count),
      sites(image.sites, image.sites + image.site_count),
      addresses(image.addresses, image.addresses + image.address_count) {
  strings.resize(std::max(image.string_count, 1U));
  for (uint32_t i = 0; i < image.string_count; i++) {
    strings[i].assign(image.strings[i].data, image.strings[i].size);
  }
  for (uint32_t i = 0; i < image.table_count; i++) {
    const tvm_table& table = image.tables[i];
    tables.push_back({table.kind, {table.bytes.data, table.bytes.size}});
  }
  for (uint32_t i = 0, first = 0; i < image.function_count; i++) {
    Function function{image.functions[i], {}};
    const uint32_t end = first + function.declared.instruction_count;
    for (uint32_t at = first; at < end; at++) {
      const tvm_instruction& instruction = image.instructions[at];
      const tvm_operand* operands = tvm_operands(&image, &instruction);
      const tvm_guard* guard = tvm_guard_at(&image, at);
      function.steps.push_back({instruction.opcode,
                                {operands, operands + instruction.operand_count},
                                guard != nullptr ? guard->target - first : 0});
    }
    functions.push_back(std::move(function));
    first = end;
  }
}

uint32_t Draft::intern(const std::string& text) {
  const auto index = std::find(strings.begin(), strings.end(), text) - strings.begin();
  if (index == std::ssize(strings)) strings.push_back(text);
  return static_cast<uint32_t>(index);
}

test::Bytes Draft::file() const {
  test::Assembler out;
  out.strings.assign(strings.begin(), strings.end());
  out.globals = globals;
  out.sites = sites;
  out.addresses = addresses;
  for (const Table& table : tables) {
    out.tables.push_back({table.kind, {table.bytes.data(), static_cast<u32>(table.bytes.size())}});
  }
  for (const Function& function : functions) assemble(function, out);
  return out.file();
}

}  // namespace tapvm::fuzz
