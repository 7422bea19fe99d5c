// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/core.h>

#include "loader/output/formats/formats.hpp"
#include "loader/output/formats/stack_format.hpp"

namespace tapvm::loader {

namespace {

class FoldedFormat final : public TotalsFormat {
 public:
  using TotalsFormat::TotalsFormat;

 private:
  void write_stacks(StackTotals& stacks) override {
    stacks.for_each([this](std::string_view stack, std::uint64_t weight) {
      write(fmt::format("{} {}\n", stack, weight));
    });
  }
};

}  // namespace

std::unique_ptr<EventSink> folded_format(std::unique_ptr<Destination> destination,
                                         Messages& messages) {
  return std::make_unique<FoldedFormat>(std::move(destination), messages);
}

}  // namespace tapvm::loader
