// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/native/listing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "compiler/native/forms.h"
#include "compiler/target/model/error.hpp"

namespace tapvm::native {

void Listing::Release::operator()(tvm_image* image) const {
  tvm_image_release(image);
  std::default_delete<tvm_image>()(image);
}

Listing::Listing(std::string_view file) : image_(new tvm_image{}) {
  tvm_refusal refusal{};
  const bool decoded = tvm_image_read(image_.get(), file.data(), file.size(), &refusal);
  forms_.resize(image_->instruction_count);
  if (!decoded || !tvm_name_forms(file.data(), file.size(), forms_.data(), &refusal)) {
    throw target::Error(fmt::format("the program is refused: {}", refusal.reason));
  }
  starts_.push_back(0);
  for (const tvm_function& function : std::span(image_->functions, image_->function_count)) {
    starts_.push_back(starts_.back() + function.instruction_count);
  }
}

std::string_view Listing::text(std::int64_t string) const {
  if (string >= image_->string_count) return {};
  return {image_->strings[string].data, image_->strings[string].size};
}

std::span<const tvm_operand> Listing::operands(std::uint32_t instruction) const {
  const tvm_instruction& record = image_->instructions[instruction];
  return {tvm_operands(image_.get(), &record), record.operand_count};
}

std::string Listing::location_starting_at(std::uint32_t instruction) const {
  const std::span all(image_->locations, image_->location_count);
  const auto found = std::partition_point(
      all.begin(), all.end(), [&](const tvm_location& at) { return at.instruction < instruction; });
  if (found == all.end() || found->instruction != instruction) return {};
  return fmt::format("{}:{}:{}", text(found->file), found->line, found->column);
}

std::vector<std::uint32_t> Listing::with_callees(std::vector<std::uint32_t> functions) const {
  std::set<std::uint32_t> reached;
  while (!functions.empty()) {
    const std::uint32_t function = functions.back();
    functions.pop_back();
    if (!reached.insert(function).second) continue;
    for (std::uint32_t at = starts_[function]; at < starts_[function + 1]; ++at) {
      const std::string_view letters = tvm_opcodes[image_->instructions[at].opcode].operands;
      if (const std::size_t callee = letters.find('F'); callee != std::string_view::npos) {
        functions.push_back(static_cast<std::uint32_t>(operands(at)[callee].value));
      }
    }
  }
  return {reached.begin(), reached.end()};
}

}  // namespace tapvm::native
