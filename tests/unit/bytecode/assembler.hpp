// SPDX-License-Identifier: GPL-2.0-or-later
// Builds programs by hand, valid or not, and runs them.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "bytecode/format/image.h"
#include "bytecode/runtime/machine.h"

namespace tapvm::test {

inline tvm_operand r(int64_t number) {
  return {number, TVM_OPERAND_INT_REGISTER};
}
inline tvm_operand s(int64_t number) {
  return {number, TVM_OPERAND_STRING_REGISTER};
}
inline tvm_operand num(int64_t value) {
  return {value, TVM_OPERAND_INT};
}
inline tvm_operand ix(int64_t index) {
  return {index, TVM_OPERAND_INDEX};
}

using Bytes = std::vector<uint8_t>;

struct Assembler {
  // String 0 is empty, so that fields left at 0 are valid.
  Assembler() { intern(""); }

  uint32_t intern(std::string text);
  tvm_operand str(std::string text) { return {intern(std::move(text)), TVM_OPERAND_STRING}; }
  tvm_operand format(std::string text) { return ix(intern(std::move(text))); }

  tvm_operand scalar(tvm_type type, uint32_t lock);
  tvm_operand array(tvm_type type, uint32_t lock, uint32_t key_count = 1);

  // Starts a function with four registers of each type.
  tvm_function& function();
  // Starts a function and gives it a site.
  tvm_function& handler(tvm_probe_kind kind);
  void emit(int opcode, const std::vector<tvm_operand>& list = {});

  Bytes file();

  std::deque<std::string> strings;
  std::vector<tvm_global> globals;
  std::vector<tvm_function> functions;
  std::vector<tvm_instruction> instructions;
  std::vector<tvm_operand> operands;
  std::vector<tvm_guard> guards;
  std::vector<tvm_site> sites;
  std::vector<tvm_address> addresses;
  std::vector<tvm_table> tables;
  std::vector<tvm_setting> settings;
  std::vector<tvm_location> locations;
};

tvm_parameters default_parameters();

// A file, decoded and verified.
class Image {
 public:
  explicit Image(Bytes file);
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;
  ~Image() { tvm_image_release(&image_); }

  bool accepted() const { return accepted_; }
  const tvm_refusal& refusal() const { return refusal_; }
  const tvm_image& get() const { return image_; }
  std::string listing() const;

 private:
  Bytes file_;
  tvm_image image_{};
  tvm_refusal refusal_{};
  bool accepted_;
};

// A loaded program, with this object as its host.
class Session {
 public:
  explicit Session(const Bytes& file, tvm_parameters parameters = default_parameters(),
                   uint32_t cpus = 1, uint64_t memory_limit = uint64_t{1} << 30);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { tvm_machine_destroy(machine_); }

  tvm_machine* machine() const { return machine_; }
  const tvm_refusal& refusal() const { return refusal_; }
  const tvm_parameters& parameters() const { return parameters_; }
  tvm_status status() const;

  // Runs the begin and end handlers, and returns all the output.
  std::string run();
  // Takes the output that is waiting, and returns all so far.
  const std::string& drain();
  // Takes an error; its message is empty if there is none.
  tvm_error error();

  // The room that output is drawn into. So little splits most values, and rules out the quick way.
  std::size_t sink_size = 7;

 private:
  Image image_;
  tvm_parameters parameters_;
  tvm_refusal refusal_{};
  tvm_machine* machine_ = nullptr;
  std::string output_;
};

}  // namespace tapvm::test
