// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "bytecode/format/placed_stack.h"
#include "loader/events/stack_names.hpp"
#include "loader/stacks/supplier.hpp"

namespace tapvm::loader {

class Namer final : public StackNames {
 public:
  // Source lines take time to read, and few formats show them.
  Namer(Supplier& supplier, StackChannel channel, bool finds_lines)
      : supplier_(supplier), channel_(channel), finds_lines_(finds_lines) {}

  void add_user_frames(std::string_view placed, Stack& stack) override;
  void add_kernel_frames(std::string_view addresses, Stack& stack) override;
  std::string user_text(std::string_view placed, Layout layout) override;
  std::string kernel_words(std::string_view addresses) override;

 private:
  struct Walk {
    std::vector<tvm_placed_frame> frames;  // From the innermost.
    tvm_user_ending ending;
  };

  struct KernelSymbol {
    std::string_view frame;
    std::string word;
  };

  Walk read(std::string_view placed);
  void add_frames(KnownFile& file, const tvm_placed_frame& frame, bool is_caller, Stack& stack);
  std::string word_for(const tvm_placed_frame& frame, bool is_caller);
  std::string line_for(const tvm_placed_frame& frame, bool is_caller, Layout layout);
  const KernelSymbol& kernel_symbol(std::uint64_t address);

  Supplier& supplier_;
  StackChannel channel_;
  bool finds_lines_;
  Texts texts_;
  // These two only save work, and are emptied when they grow large.
  std::unordered_map<std::uint64_t, std::vector<NamedFrame>> by_place_;
  std::unordered_map<std::uint64_t, KernelSymbol> by_kernel_address_;
};

}  // namespace tapvm::loader
