// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "tests/fuzz/fuzzer.hpp"
#include "tests/fuzz/programs/draft.hpp"

namespace tapvm::fuzz {

// Makes up well-typed parts for one function of a draft, and declares whatever they name. It goes
// by the tables in bytecode/isa/, so new opcodes and intrinsics are fuzzed as soon as they are
// listed.
class Inventor {
 public:
  Inventor(Draft& draft, size_t function, Random& random)
      : draft_(draft), function_(function), random_(random) {}

  Step any_step();
  // The opcode may give way to the one of its family that suits the result.
  Step step(int opcode);
  tvm_operand value(bool string);
  tvm_operand destination(bool string);

 private:
  Function& function() { return draft_.functions[function_]; }
  uint32_t index(char letter, const Step& step);
  uint32_t global(char letter);
  uint32_t table(tvm_table_kind kind);
  uint32_t callee();
  uint32_t intrinsic();
  uint32_t selector(char letter, const Step& step);
  std::string list_types(const Step& step);

  Draft& draft_;
  size_t function_;
  Random& random_;
};

// Changes all of a global but its type and keys, on which instructions depend.
void reshape(tvm_global& global, Random& random);
// Adds a function that only returns, and gives its index.
uint32_t add_function(Draft& draft, Random& random, bool is_handler);
// A site of some kind that offers the context, or if there is none, of any kind.
tvm_site random_site(Draft& draft, Random& random, uint32_t handler, uint32_t context);

}  // namespace tapvm::fuzz
