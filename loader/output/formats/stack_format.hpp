// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "loader/output/formats/buffered_format.hpp"
#include "loader/output/stacks/stack_totals.hpp"

namespace tapvm::loader {

// A format that adds up stacks, and writes them all when its file ends.
class StackFormat : public BufferedFormat {
 public:
  StackFormat(std::unique_ptr<Destination> destination, Messages& messages)
      : BufferedFormat(std::move(destination)), messages_(messages) {}

  void take(const Event& event) final;
  void switch_file() final;
  void close() final;

 private:
  virtual void write_stacks(StackTotals& stacks) = 0;
  void end_file();

  Messages& messages_;
  StackTotals stacks_;
  std::string joined_;  // Kept for its memory.
};

}  // namespace tapvm::loader
