// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "compiler/emit/image.hpp"
#include "compiler/emit/needs.hpp"
#include "compiler/emit/prints.hpp"
#include "compiler/ir/analysis/slots.hpp"

namespace tapvm::emission {

// Turns functions whose registers are allocated into the file's form: offsets for labels, guards
// for `catch`. Only the strings, tables and addresses that their code names go into the image.
class Encoder {
 public:
  // The functions must then be added in the order given.
  Encoder(const ir::Module& module, const std::vector<std::uint32_t>& order, Image& image);

  // Throws CompileError if the function is beyond what the machine can run.
  void add(const ir::Function& function, ir::Frame frame, const Needs& needs);
  std::uint32_t number_of(std::uint32_t function) const { return numbers_[function]; }
  // Its place among the image's addresses, where it is added if need be.
  std::uint32_t address_number(const ir::Address& address);
  void add_meanings() { prints_.add_meanings(); }

 private:
  void find_offsets(const ir::Function& function);
  void add_instruction(const ir::Instruction& instruction, std::uint32_t function_start);
  void add_guard(std::uint32_t instruction, std::uint32_t target);
  std::vector<tvm_operand> operands_of(const ir::Instruction& instruction);
  std::int64_t encode(ir::Operand operand, char letter);

  const ir::Module& module_;
  Image& image_;
  PrintEncoder prints_;
  std::vector<std::uint32_t> numbers_;
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::int64_t>, std::uint32_t> addresses_;
  std::vector<std::uint32_t> offsets_;  // By label, in the function being added.
};

}  // namespace tapvm::emission
