// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "bytecode/runtime/render.h"
#include "loader/base/messages.hpp"
#include "loader/events/decoder.hpp"
#include "loader/events/sink.hpp"

namespace tapvm::loader {

// Turns the rings' records into events. Text is drawn into a buffer, and goes on by whole lines.
// When the sink fails, the printer says so once and discards the rest, so that handlers
// which wait for the reader can finish. One thread uses it at a time.
class Printer {
 public:
  using OnCommand = std::function<void(std::string_view)>;

  // The program must be verified. `on_command` gets each shell command, after the output before it.
  Printer(const Program& program, StackNames& names, std::unique_ptr<EventSink> events,
          Messages& messages, std::function<void()> on_failure, OnCommand on_command);
  Printer(const Printer&) = delete;
  Printer& operator=(const Printer&) = delete;
  ~Printer() = default;

  void print_records(std::span<const std::byte> records);
  void print(const Event& event);
  void flush();
  void switch_file();
  void redirect(std::unique_ptr<EventSink> events);
  void close();

  bool failed() const { return failed_; }

 private:
  void make_renderer();
  void print_by_cpu(std::span<const std::byte> records);
  void take_values(const tvm_values& values);
  void render(std::span<const std::byte> records);
  void obey(tvm_command command, std::string_view text);
  void make_room();
  void hand_over(std::size_t size);
  std::string_view pending() const;
  template <typename Action>
  void attempt(const Action& action);
  void fail(const Failure& failure);

  const Program& program_;
  Decoder decoder_;
  std::unique_ptr<EventSink> events_;
  Messages& messages_;
  std::function<void()> on_failure_;
  OnCommand on_command_;
  std::unique_ptr<char[]> buffer_;
  tvm_sink sink_;
  std::unique_ptr<tvm_renderer, void (*)(tvm_renderer*)> renderer_{nullptr, tvm_renderer_destroy};
  u32 cpu_ = 0;
  bool failed_ = false;
};

}  // namespace tapvm::loader
