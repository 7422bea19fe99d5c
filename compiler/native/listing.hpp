// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bytecode/format/image.h"

namespace tapvm::native {

// A verified program, with what the generator needs to know of each instruction.
class Listing {
 public:
  // `file` must outlive it. Throws target::Error if the program is refused.
  explicit Listing(std::string_view file);

  const tvm_image& image() const { return *image_; }
  std::string_view text(std::int64_t string) const;
  std::uint32_t first_instruction(std::uint32_t function) const { return starts_[function]; }
  std::span<const tvm_operand> operands(std::uint32_t instruction) const;
  std::string_view form(std::uint32_t instruction) const { return forms_[instruction]; }
  // "FILE:LINE:COLUMN" if a new location starts at this instruction, else "".
  std::string location_starting_at(std::uint32_t instruction) const;

  // Those functions and all that they call, in order.
  std::vector<std::uint32_t> with_callees(std::vector<std::uint32_t> functions) const;

 private:
  struct Release {
    void operator()(tvm_image* image) const;
  };

  std::unique_ptr<tvm_image, Release> image_;
  std::vector<const char*> forms_;
  std::vector<std::uint32_t> starts_;
};

}  // namespace tapvm::native
