// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "bytecode/format/image.h"

namespace tapvm::test {

// A script compiled for no kernel. Besides the usual probes it may use `hit` and `hit.return`, a
// kprobe and a kretprobe, where $register, $memory, $user and $address are the target primitives.
class Compiled {
 public:
  // Throws CompileError.
  explicit Compiled(const std::string& script, bool optimize = true);
  Compiled(const Compiled&) = delete;
  Compiled& operator=(const Compiled&) = delete;
  ~Compiled() { tvm_image_release(&image_); }

  const tvm_image& image() const { return image_; }
  std::string text(std::uint32_t string) const;

  // From the listing: the instructions and guards of the script's first probe or of a function,
  // joined by "; ", and the lines that start with `prefix`, without it.
  std::string code(const std::string& function = "probe") const;
  std::vector<std::string> lines(const std::string& prefix) const;

 private:
  std::vector<std::uint8_t> file_;
  tvm_image image_{};
  std::vector<std::string> listing_;
};

}  // namespace tapvm::test
