// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/events/printer.hpp"

#include <cstring>

#include "loader/program/drawn_text.hpp"

namespace tapvm::loader {

namespace {

constexpr std::size_t kBufferSize = std::size_t{64} << 10;

// string_view::rfind() takes a byte at a time, and binary output may hold no newline at all.
std::size_t size_of_whole_lines(std::string_view text) {
  const auto* last = static_cast<const char*>(::memrchr(text.data(), '\n', text.size()));
  return last != nullptr ? static_cast<std::size_t>(last - text.data()) + 1 : 0;
}

}  // namespace

Printer::Printer(const Program& program, StackNames& names, std::unique_ptr<EventSink> events,
                 Messages& messages, std::function<void()> on_failure, OnCommand on_command)
    : program_(program),
      decoder_(program, names,
               [this](const tvm_values& values) {
                 return drawn_text(
                     [&](tvm_sink* sink) { tvm_render_values(renderer_.get(), &values, sink); });
               }),
      events_(std::move(events)),
      messages_(messages),
      on_failure_(std::move(on_failure)),
      on_command_(std::move(on_command)),
      buffer_(std::make_unique_for_overwrite<char[]>(kBufferSize)),
      sink_{buffer_.get(), buffer_.get() + kBufferSize,
            [](tvm_sink* sink) { static_cast<Printer*>(sink->owner)->make_room(); }, this, false} {
  make_renderer();
}

void Printer::make_renderer() {
  const auto warn = [](void* owner, const char* text, u32 size) {
    auto* self = static_cast<Printer*>(owner);
    // On a terminal, the warning then follows what was printed before it.
    self->hand_over(size_of_whole_lines(self->pending()));
    if (self->events_->wants_values()) self->attempt([&] { self->events_->flush(); });
    self->messages_.warning({text, size});
  };
  renderer_.reset(tvm_renderer_create(&program_.image(), warn, this));
  if (!renderer_) throw std::bad_alloc();
  tvm_renderer_on_command(renderer_.get(),
                          [](void* owner, tvm_command command, const char* text, u32 size) {
                            static_cast<Printer*>(owner)->obey(command, {text, size});
                          });
  const auto take = [](void* owner, const tvm_values* values) {
    static_cast<Printer*>(owner)->take_values(*values);
  };
  if (events_->wants_values()) tvm_renderer_claim_histograms(renderer_.get(), take);
  for (const auto& [format, meaning] : decoder_.meanings().by_format()) {
    if (!events_->wants_values() && !meaning.has_stacks_to_name()) continue;
    tvm_renderer_claim_format(renderer_.get(), format, take);
  }
}

// Exceptions must not pass through the renderer, which is C.
template <typename Action>
void Printer::attempt(const Action& action) {
  if (failed_) return;
  try {
    action();
  } catch (const Failure& failure) {
    fail(failure);
  } catch (const std::bad_alloc&) {
    fail(Failure("out of memory"));
  }
}

void Printer::fail(const Failure& failure) {
  failed_ = true;
  messages_.error(std::string(failure.what()) + "; the rest of the output is lost", failure.hint(),
                  "output");
  on_failure_();
}

void Printer::print_records(std::span<const std::byte> records) {
  events_->separates_cpus() ? print_by_cpu(records) : render(records);
}

void Printer::print_by_cpu(std::span<const std::byte> records) {
  std::size_t start = 0;
  tvm_record record{};
  for (std::size_t at = 0; at + sizeof record <= records.size(); at += record.size) {
    std::memcpy(&record, &records[at], sizeof record);
    if (record.size < sizeof record || record.size > records.size() - at) break;
    if (record.cpu == cpu_) continue;
    render(records.subspan(start, at - start));
    hand_over(pending().size());
    start = at;
    cpu_ = record.cpu;
  }
  render(records.subspan(start));
}

void Printer::take_values(const tvm_values& values) {
  if (!events_->wants_values() || decoder_.is_only_text(values)) {
    return attempt([&] {
      const std::string text = decoder_.text_of(values);
      tvm_sink_write(&sink_, text.data(), text.size());
    });
  }
  hand_over(pending().size());
  attempt([&] { decoder_.decode(values, *events_); });
}

void Printer::render(std::span<const std::byte> records) {
  if (tvm_render(renderer_.get(), records.data(), records.size(), &sink_) || failed_) return;
  fail(Failure("the runtime sent a record that does not suit the program",
               "use the commands and the module of one release"));
}

void Printer::obey(tvm_command command, std::string_view text) {
  if (command == TVM_COMMAND_SWITCH_FILE) return switch_file();
  flush();
  on_command_(text);
}

void Printer::print(const Event& event) {
  hand_over(pending().size());
  attempt([&] {
    decoder_.abandon_parts(*events_);
    events_->take(event);
  });
}

void Printer::flush() {
  hand_over(pending().size());
  attempt([&] { events_->flush(); });
}

void Printer::switch_file() {
  flush();
  attempt([&] { events_->switch_file(); });
}

void Printer::redirect(std::unique_ptr<EventSink> events) {
  close();
  events_ = std::move(events);
  make_renderer();
}

void Printer::close() {
  flush();
  attempt([&] {
    decoder_.abandon_parts(*events_);
    events_->close();
  });
}

void Printer::make_room() {
  const std::size_t whole_lines = size_of_whole_lines(pending());
  hand_over(whole_lines != 0 ? whole_lines : pending().size());
}

void Printer::hand_over(std::size_t size) {
  if (size == 0) return;
  const std::string_view text = pending();
  const auto role =
      decoder_.meanings().give_stacks() ? Print::Role::kPlain : Print::Role::kMayHoldStacks;
  attempt([&] {
    decoder_.abandon_parts(*events_);
    events_->take({Print{text.substr(0, size), role, cpu_}});
  });
  std::memmove(buffer_.get(), text.data() + size, text.size() - size);
  sink_.at -= size;
}

std::string_view Printer::pending() const {
  return {buffer_.get(), static_cast<std::size_t>(sink_.at - buffer_.get())};
}

}  // namespace tapvm::loader
