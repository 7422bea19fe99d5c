// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/output/printer.hpp"

#include <cstring>

namespace tapvm::loader {

namespace {

constexpr std::size_t kBufferSize = std::size_t{64} << 10;

// string_view::rfind() takes a byte at a time, and binary output may hold no newline at all.
std::size_t size_of_whole_lines(std::string_view text) {
  const auto* last = static_cast<const char*>(::memrchr(text.data(), '\n', text.size()));
  return last != nullptr ? static_cast<std::size_t>(last - text.data()) + 1 : 0;
}

}  // namespace

Printer::Printer(const Program& program, std::unique_ptr<Destination> destination,
                 Messages& messages, std::function<void()> on_failure, OnCommand on_command)
    : destination_(std::move(destination)),
      messages_(messages),
      on_failure_(std::move(on_failure)),
      on_command_(std::move(on_command)),
      buffer_(std::make_unique_for_overwrite<char[]>(kBufferSize)),
      sink_{buffer_.get(), buffer_.get() + kBufferSize,
            [](tvm_sink* sink) { static_cast<Printer*>(sink->owner)->make_room(); }, this, false} {
  if (destination_->wants_structure()) items_.emplace(program);
  const auto warn = [](void* owner, const char* text, u32 size) {
    auto* self = static_cast<Printer*>(owner);
    // On a terminal, the warning then follows what was printed before it.
    self->hand_over(size_of_whole_lines(self->pending()));
    if (self->items_) self->attempt([&] { self->destination_->flush(); });
    self->messages_.warning({text, size});
  };
  renderer_ = tvm_renderer_create(&program.image(), warn, this);
  if (renderer_ == nullptr) throw std::bad_alloc();
  tvm_renderer_on_command(renderer_,
                          [](void* owner, tvm_command command, const char* text, u32 size) {
                            static_cast<Printer*>(owner)->obey(command, {text, size});
                          });
}

Printer::~Printer() {
  tvm_renderer_destroy(renderer_);
}

// Exceptions must not pass through the renderer, which is C.
template <typename Action>
void Printer::attempt(const Action& action) {
  if (failed_) return;
  try {
    action();
  } catch (const Failure& failure) {
    fail(failure);
  }
}

void Printer::fail(const Failure& failure) {
  failed_ = true;
  messages_.error(std::string(failure.what()) + "; the rest of the output is lost", failure.hint());
  on_failure_();
}

void Printer::print_records(std::span<const std::byte> records) {
  if (destination_->separates_cpus()) {
    print_by_cpu(records);
  } else if (items_) {
    print_by_item(records);
  } else {
    render(records);
  }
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

void Printer::print_by_item(std::span<const std::byte> records) {
  // Takes the record or item that starts `bytes`. Empty if its size is wrong.
  const auto take = [](std::span<const std::byte>& bytes, auto& header) {
    std::span<const std::byte> whole;
    if (bytes.size() < sizeof header) return whole;
    std::memcpy(&header, bytes.data(), sizeof header);
    if (header.size < sizeof header || header.size > bytes.size()) return whole;
    whole = bytes.first(header.size);
    bytes = bytes.subspan(header.size);
    return whole;
  };
  while (!records.empty()) {
    tvm_record record{};
    std::span<const std::byte> items = take(records, record);
    if (items.empty()) return fail_for_record();
    for (items = items.subspan(sizeof record); !items.empty();) {
      tvm_item header{};
      const std::span<const std::byte> item = take(items, header);
      if (item.empty()) return fail_for_record();
      print_item(header, item);
    }
  }
}

// The renderer takes only records, so the item is put in one of its own.
void Printer::print_item(const tvm_item& header, std::span<const std::byte> item) {
  const tvm_record record{static_cast<u32>(sizeof record + item.size()), 0, 0, 0};
  lone_record_.resize(record.size / sizeof(u64) + 1);
  const std::span bytes = std::as_writable_bytes(std::span(lone_record_)).first(record.size);
  std::memcpy(bytes.data(), &record, sizeof record);
  std::memcpy(&bytes[sizeof record], item.data(), item.size());

  const bool is_histogram = ItemReader::is_histogram(header);
  if (!items_ || (!is_histogram && !items_->is_global(header))) {
    render(bytes);
    return;
  }
  hand_over(pending().size());
  item_text_.emplace();
  const bool sound = render(bytes);
  hand_over(pending().size());
  const std::string text = std::exchange(item_text_, std::nullopt).value_or("");
  if (!sound) return;
  attempt([&] {
    is_histogram ? destination_->write_histogram(items_->histogram(item), text)
                 : destination_->write_global(items_->global(item), text);
  });
}

bool Printer::render(std::span<const std::byte> records) {
  const bool sound = tvm_render(renderer_, records.data(), records.size(), &sink_);
  if (!sound) fail_for_record();
  return sound;
}

void Printer::fail_for_record() {
  if (failed_) return;
  fail(Failure("the runtime sent a record that does not suit the program",
               "use the commands and the module of one release"));
}

void Printer::obey(tvm_command command, std::string_view text) {
  if (command == TVM_COMMAND_SWITCH_FILE) return switch_file();
  flush();
  on_command_(text);
}

void Printer::print_text(std::string_view text) {
  tvm_sink_write(&sink_, text.data(), text.size());
}

void Printer::print_object(const JsonObject& object) {
  hand_over(pending().size());
  attempt([&] { destination_->write_object(object); });
}

void Printer::flush() {
  hand_over(pending().size());
  attempt([&] { destination_->flush(); });
}

void Printer::switch_file() {
  flush();
  attempt([&] { destination_->switch_file(); });
}

void Printer::redirect(std::unique_ptr<Destination> destination) {
  close();
  destination_ = std::move(destination);
}

void Printer::close() {
  flush();
  attempt([&] { destination_->close(); });
}

void Printer::make_room() {
  const std::size_t whole_lines = size_of_whole_lines(pending());
  hand_over(whole_lines != 0 ? whole_lines : pending().size());
}

void Printer::hand_over(std::size_t size) {
  if (size == 0) return;
  const std::string_view text = pending();
  if (item_text_) {
    item_text_->append(text, 0, size);
  } else {
    attempt([&] { destination_->write(cpu_, text.substr(0, size)); });
  }
  std::memmove(buffer_.get(), text.data() + size, text.size() - size);
  sink_.at -= size;
}

std::string_view Printer::pending() const {
  return {buffer_.get(), static_cast<std::size_t>(sink_.at - buffer_.get())};
}

}  // namespace tapvm::loader
