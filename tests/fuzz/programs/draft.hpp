// SPDX-License-Identifier: GPL-2.0-or-later
// A program in a form that is easy to change.
#pragma once

#include <string>
#include <vector>

#include "tests/unit/bytecode/assembler.hpp"

namespace tapvm::fuzz {

struct Step {
  int opcode = TVM_RET;
  std::vector<tvm_operand> operands{};
  int64_t guard = 0;  // Where an error goes on. There is no guard unless that is a later step.
};

struct Function {
  // These keep labels on the steps that they name.
  void insert(size_t at, Step step);
  void erase(size_t at);

  tvm_function declared{};
  std::vector<Step> steps;
};

struct Table {
  uint32_t kind;
  std::string bytes;
};

struct Draft {
  Draft() = default;
  // The image must be verified. What only the loader reads is left out.
  explicit Draft(const tvm_image& image);

  uint32_t intern(const std::string& text);
  test::Bytes file() const;

  std::vector<std::string> strings{""};
  std::vector<tvm_global> globals;
  std::vector<Function> functions;
  std::vector<tvm_site> sites;
  std::vector<tvm_address> addresses;
  std::vector<Table> tables;
};

// The letter of an operand, as isa.h explains them.
char letter_of(const Step& step, size_t operand);

}  // namespace tapvm::fuzz
