// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bytecode/runtime/render.h"
#include "loader/base/messages.hpp"
#include "loader/output/destination.hpp"
#include "loader/output/structure.hpp"

namespace tapvm::loader {

// Renders records into a buffer, and hands that to a destination at the ends of lines.
// When the destination fails, the printer says so once and discards the rest, so that handlers
// which wait for the reader can finish. One thread uses it at a time.
class Printer {
 public:
  using OnCommand = std::function<void(std::string_view)>;

  // The program must be verified. `on_command` gets each shell command, after the output before it.
  Printer(const Program& program, std::unique_ptr<Destination> destination, Messages& messages,
          std::function<void()> on_failure, OnCommand on_command);
  Printer(const Printer&) = delete;
  Printer& operator=(const Printer&) = delete;
  ~Printer();

  void print_records(std::span<const std::byte> records);
  void print_text(std::string_view text);
  void print_object(const JsonObject& object);
  void flush();
  void switch_file();
  void redirect(std::unique_ptr<Destination> destination);
  void close();

  bool failed() const { return failed_; }

 private:
  void print_by_cpu(std::span<const std::byte> records);
  void print_by_item(std::span<const std::byte> records);
  void print_item(const tvm_item& header, std::span<const std::byte> item);
  bool render(std::span<const std::byte> records);
  void obey(tvm_command command, std::string_view text);
  void make_room();
  void hand_over(std::size_t size);
  std::string_view pending() const;
  template <typename Action>
  void attempt(const Action& action);
  void fail(const Failure& failure);
  void fail_for_record();

  std::unique_ptr<Destination> destination_;
  Messages& messages_;
  std::function<void()> on_failure_;
  OnCommand on_command_;
  std::unique_ptr<char[]> buffer_;
  tvm_sink sink_;
  tvm_renderer* renderer_;
  // For a destination that wants structure.
  std::optional<ItemReader> items_;
  std::vector<u64> lone_record_;
  std::optional<std::string>
      item_text_;  // While set, it takes the text in the destination's place.
  u32 cpu_ = 0;
  bool failed_ = false;
};

}  // namespace tapvm::loader
