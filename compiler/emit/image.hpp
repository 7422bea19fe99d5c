// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "compiler/ir/ir.hpp"

namespace tapvm::emission {

// A file as it is being put together: the storage behind a tvm_image.
struct Image {
  ir::StringPool strings;
  std::vector<std::string> name_tables;  // The file has these tables first.
  ir::StringPool regex_tables;
  ir::StringPool exit_tables;
  std::vector<std::string> user_tables;
  std::string kernel_lines;
  std::vector<tvm_global> globals;
  std::vector<tvm_function> functions;
  std::vector<tvm_instruction> instructions;
  std::vector<tvm_operand> operands;
  std::vector<tvm_guard> guards;
  std::vector<tvm_site> sites;
  std::vector<tvm_address> addresses;
  std::vector<tvm_setting> settings;
  std::vector<tvm_location> locations;
  std::vector<tvm_meaning> meanings;

  // By instruction; unknown for one that cannot fail.
  std::vector<Location> origins;
  // For some instructions, ir::Instruction::inlined_at.
  std::map<std::uint32_t, std::vector<Location>> inlined_at;
};

// Verifies the image and gives its file. Throws CompileError if the verifier refuses.
std::vector<std::uint8_t> write_verified(Image& image);

}  // namespace tapvm::emission
