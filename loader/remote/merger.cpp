// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/remote/merger.hpp"

#include <fmt/core.h>

#include "loader/output/output.hpp"

namespace tapvm::loader {

namespace {

// A longer line is broken, so that a device cannot take all of this machine's memory.
constexpr std::size_t kLongestLine = std::size_t{16} << 20;

}  // namespace

class Merger::Inlet final : public EventSink {
 public:
  Inlet(Merger& merger, std::size_t device) : merger_(merger), device_(device) {}
  void take(const Event& event) override { merger_.take_prepared(device_, event); }

 private:
  Merger& merger_;
  std::size_t device_;
};

Merger::Merger(const RemoteOptions& options, const OutputOptions& output, Messages& messages)
    : options_(options),
      output_(output),
      messages_(messages),
      splitters_(options.addresses.size() * kStreams, LineSplitter(kLongestLine)) {
  for (std::size_t device = 0; device < options.addresses.size(); ++device) {
    inlets_.push_back(
        prepared_for(output.format, std::make_unique<Inlet>(*this, device), messages));
  }
}

template <typename Action>
void Merger::attempt(const Action& action) {
  if (has_failed_) return;
  try {
    action();
  } catch (const Failure& failure) {
    has_failed_ = true;
    messages_.error(std::string(failure.what()) + "; the rest of the output is lost",
                    failure.hint(), "output");
  }
}

void Merger::open() {
  if (!format_) format_ = open_format(output_, messages_);
}

bool Merger::is_marked() const {
  return options_.addresses.size() > 1 || options_.prefix != RemotePrefix::kNone;
}

std::string Merger::prefix(std::size_t device, Stream stream) const {
  if (options_.prefix == RemotePrefix::kNumber) return fmt::format("{}: ", device);
  const bool is_output = stream == kResult || stream == kCommandOutput || stream == kScriptText;
  return options_.prefix == RemotePrefix::kNone && is_output ? "" : address(device) + ": ";
}

void Merger::add(std::size_t device, const Event& event) {
  if (format_) attempt([&] { inlets_[device]->take(event); });
}

void Merger::expect_rendered(std::size_t device) {
  if (output_.format != Format::kJson) return;
  messages_.say({.kind = Message::Kind::kWarning,
                 .text = address(device) + ": its tapvm-run sends only text, so each line of "
                                           "output is a print, and each message a note",
                 .hint = "update tapvm-run there",
                 .host = address(device)});
}

void Merger::take_prepared(std::size_t device, const Event& event) {
  if (output_.format == Format::kText) return add(device, kScriptText, event.text());
  const bool names_host = !is_of_stacks(output_.format) || is_marked();
  format_->take({event.body, names_host ? std::string_view(address(device)) : ""});
}

void Merger::add(std::size_t device, Stream stream, std::string_view text) {
  // A device that sends no events does not know that standard output is taken.
  if (stream == kCommandOutput && output_.format != Format::kText) stream = kCommandErrors;
  if (prefix(device, stream).empty() && !is_marked() && output_.rotation.bytes == 0) {
    return write(stream, text);
  }
  std::string lines;
  splitters_[device * kStreams + stream].add(
      text, [&](std::string_view line) { take_line(device, stream, line, lines); });
  write(stream, lines);
}

void Merger::finish(std::size_t device) {
  attempt([&] { inlets_[device]->close(); });
  for (const Stream stream :
       {kScriptText, kResult, kCommandOutput, kRenderedMessages, kCommandErrors, kSshMessages}) {
    std::string last;
    splitters_[device * kStreams + stream].finish(
        [&](std::string_view line) { take_line(device, stream, line, last); });
    write(stream, last);
  }
}

void Merger::say(std::size_t device, Message message) {
  flush();
  message.host = address(device);
  message.prefix = prefix(device, kRenderedMessages);
  messages_.say(message);
}

void Merger::report(std::size_t device, const Failure& failure) {
  messages_.say({.kind = Message::Kind::kError,
                 .text = fmt::format("{}: {}", address(device), failure.what()),
                 .hint = failure.hint(),
                 .code = "device",
                 .host = address(device)});
}

// Says the line, or appends it to `text`.
void Merger::take_line(std::size_t device, Stream stream, std::string_view line,
                       std::string& text) {
  if (line.ends_with('\n')) line.remove_suffix(1);
  if (stream == kSshMessages && line.ends_with('\r')) line.remove_suffix(1);
  const std::string marked = prefix(device, stream).append(line);
  if (stream == kCommandErrors || stream == kSshMessages || stream == kRenderedMessages) {
    return messages_.say(
        {.text = marked, .host = stream == kRenderedMessages ? address(device) : ""});
  }
  text.append(marked) += '\n';
}

void Merger::write(Stream stream, std::string_view text) {
  if (text.empty()) return;
  attempt(
      [&] { stream == kScriptText ? format_->take({Print{text}}) : messages_.write_output(text); });
}

void Merger::flush() {
  if (format_) attempt([&] { format_->flush(); });
}

void Merger::switch_file() {
  if (format_) attempt([&] { format_->switch_file(); });
}

void Merger::close() {
  if (format_) attempt([&] { format_->close(); });
}

}  // namespace tapvm::loader
