// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>

#include "loader/output/formats/buffered_format.hpp"
#include "loader/output/stacks/stack_totals.hpp"

namespace tapvm::loader {

// What the weights of stacks stand for. Any of it may be unknown.
struct Measure {
  std::string what;
  std::string unit;
  std::string probe;           // The script's first.
  std::int64_t period_ns = 0;  // If the weights count samples.
  std::int64_t duration_ns = 0;
};

// A format of stacks, each of whose files is whole in itself.
class StackFormat : public BufferedFormat {
 public:
  StackFormat(std::unique_ptr<Destination> destination, Messages& messages)
      : BufferedFormat(std::move(destination)), messages_(messages) {}

  void take(const Event& event) final;
  void switch_file() final;
  void close() final;

 protected:
  const Measure& measure() const { return measure_; }
  Messages& messages() const { return messages_; }

 private:
  virtual void add(const Stack& stack, std::string_view host) = 0;
  // Writes the rest, and forgets the stacks.
  virtual void finish() = 0;
  void learn(const Record& record);
  void end_file();

  Messages& messages_;
  Measure measure_;
  bool has_stacks_ = false;
  bool has_ended_file_ = false;
};

// One that adds up folded stacks, and writes them all when its file ends.
class TotalsFormat : public StackFormat {
 public:
  using StackFormat::StackFormat;

 private:
  void add(const Stack& stack, std::string_view host) final;
  void finish() final;
  virtual void write_stacks(StackTotals& stacks) = 0;

  StackTotals stacks_;
  std::string joined_;  // Kept for its memory.
};

}  // namespace tapvm::loader
