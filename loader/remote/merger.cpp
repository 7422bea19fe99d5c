// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/remote/merger.hpp"

#include <fmt/core.h>

#include "loader/base/text.hpp"

namespace tapvm::loader {

namespace {

// A longer line is broken, so that a device cannot take all of this machine's memory.
constexpr std::size_t kLongestLine = std::size_t{16} << 20;

bool is_json_record(std::string_view line) {
  if (!line.starts_with(R"({"type":)") || !line.ends_with('}')) return false;
  while (!line.empty()) {
    const Character character = first_character(line);
    if (character.length == 0 || character.code < ' ') return false;
    line.remove_prefix(character.length);
  }
  return true;
}

}  // namespace

Merger::Merger(const RemoteOptions& options, const OutputOptions& output, Messages& messages)
    : options_(options),
      output_(output),
      messages_(messages),
      splitters_(options.addresses.size() * kStreams, LineSplitter(kLongestLine)) {}

template <typename Action>
void Merger::attempt(const Action& action) {
  if (has_failed_) return;
  try {
    action();
  } catch (const Failure& failure) {
    has_failed_ = true;
    messages_.error(std::string(failure.what()) + "; the rest of the output is lost",
                    failure.hint());
  }
}

void Merger::open() {
  destination_ = open_text_destination(output_, &messages_);
}

bool Merger::passes_unchanged(Stream stream) const {
  return stream <= kCommandOutput && options_.addresses.size() == 1 &&
         options_.prefix == RemotePrefix::kNone && output_.format != Format::kJson &&
         output_.rotation.bytes == 0;
}

void Merger::add(std::size_t device, Stream stream, std::string_view text) {
  if (passes_unchanged(stream)) return write(stream, text);
  std::string lines;
  splitters_[device * kStreams + stream].add(
      text, [&](std::string_view line) { take_line(device, stream, line, lines); });
  write(stream, lines);
}

void Merger::finish(std::size_t device) {
  for (const Stream stream : {kOutput, kCommandOutput, kMessages, kCommandErrors, kSshMessages}) {
    std::string last;
    splitters_[device * kStreams + stream].finish(
        [&](std::string_view line) { take_line(device, stream, line, last); });
    write(stream, last);
  }
}

void Merger::report(std::size_t device, const Failure& failure) {
  messages_.error(fmt::format("{}: {}", address(device), failure.what()), failure.hint(),
                  JsonObject().text("host", address(device)));
}

std::string Merger::marked(std::size_t device, Stream stream, std::string_view line) const {
  // As the outermost frame, the host gives each device a tower of its own.
  if (stream == kOutput && is_of_stacks(output_.format)) {
    return fmt::format("{};{}", address(device), line);
  }
  if (options_.prefix == RemotePrefix::kNumber) return fmt::format("{}: {}", device, line);
  if (options_.prefix == RemotePrefix::kNone && stream <= kCommandOutput) return std::string(line);
  return fmt::format("{}: {}", address(device), line);
}

// Says the line, or appends it to `text`.
void Merger::take_line(std::size_t device, Stream stream, std::string_view line,
                       std::string& text) {
  if (line.ends_with('\n')) line.remove_suffix(1);
  if (stream == kSshMessages && line.ends_with('\r')) line.remove_suffix(1);
  const bool is_json =
      output_.format == Format::kJson && (stream == kOutput || stream == kMessages);
  if (is_json && is_json_record(line)) {
    line.remove_suffix(1);
    text += fmt::format("{},\"host\":{}}}\n", line, json_string(address(device)));
  } else if (is_json || stream >= kMessages) {
    messages_.note(marked(device, stream, line));
  } else {
    text += marked(device, stream, line) + '\n';
  }
}

void Merger::write(Stream stream, std::string_view text) {
  if (text.empty()) return;
  if (stream >= kMessages) return messages_.pass_on(text);
  attempt([&] {
    if (stream == kOutput && destination_) return destination_->write(0, text);
    messages_.write_output(text);
  });
}

void Merger::flush() {
  if (destination_) attempt([&] { destination_->flush(); });
}

void Merger::switch_file() {
  if (destination_) attempt([&] { destination_->switch_file(); });
}

void Merger::close() {
  flush();
  if (destination_) attempt([&] { destination_->close(); });
}

}  // namespace tapvm::loader
