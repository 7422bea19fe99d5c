// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/base/messages.hpp"

#include <unistd.h>

#include <algorithm>

#include "loader/base/descriptor.hpp"
#include "loader/base/files.hpp"
#include "loader/base/text.hpp"

namespace tapvm::loader {

namespace {
// A script may warn with endlessly varied text, so only this many are remembered.
constexpr std::size_t kRememberedWarnings = 4096;
}  // namespace

void Messages::to_standard_error(std::string_view text) {
  try {
    write_all(STDERR_FILENO, text, "standard error");
  } catch (const Failure&) {
    // There is nowhere left to say so, and the script's output may still be wanted.
  }
}

void Messages::redirect(Sink sink) {
  const std::lock_guard lock(mutex_);
  sink_ = std::move(sink);
}

void Messages::forward_to(Forward forward) {
  const std::lock_guard lock(mutex_);
  forward_ = std::move(forward);
}

void Messages::error(std::string_view text, std::string_view hint, std::string_view code) {
  say({Message::Kind::kError, std::string(text), std::string(hint), std::string(code)});
}

void Messages::warning(std::string_view text, std::string_view hint) {
  if (!warnings_suppressed_ && (verbosity_ >= 2 || !is_repeat(text))) loss(text, hint);
}

void Messages::loss(std::string_view text, std::string_view hint) {
  say({Message::Kind::kWarning, std::string(text), std::string(hint)});
}

void Messages::lost(std::string_view cause, std::uint64_t count, std::string_view text,
                    std::string_view hint) {
  say({Message::Kind::kLoss, std::string(text), std::string(hint), std::string(cause), count});
}

void Messages::note(std::string_view text) {
  say({Message::Kind::kNote, std::string(text)});
}

void Messages::detail(std::string_view text) {
  if (verbosity_ > 0) note(text);
}

bool Messages::is_repeat(std::string_view text) {
  const std::lock_guard lock(mutex_);
  if (warned_.contains(text)) return true;
  if (warned_.size() < kRememberedWarnings) warned_.emplace(text);
  return false;
}

void Messages::say(const Message& message) {
  if (const std::lock_guard lock(mutex_); forward_) return forward_(message);
  pass_on(style_.json ? as_json(message) : as_text(message, style_.color));
}

void Messages::pass_on(std::string_view lines) {
  if (lines.empty()) return;
  const std::lock_guard lock(mutex_);
  erase_status();
  inside_line_ = false;
  sink_(lines);
}

void Messages::show_status(std::string_view text) {
  const std::lock_guard lock(mutex_);
  if (text.empty() || inside_line_) return erase_status();
  // A line that wrapped could not be erased.
  const std::string shown = printable(text.substr(0, text.find('\n')));
  std::size_t size = std::min(shown.size(), terminal_size(STDERR_FILENO).columns - 1);
  while (size != 0 && (shown[size] & 0xc0) == 0x80) --size;
  sink_('\r' + shown.substr(0, size) + "\033[K");
  status_shown_ = true;
}

void Messages::erase_status() {
  if (std::exchange(status_shown_, false)) sink_("\r\033[K");
}

void Messages::write_output(std::string_view bytes) {
  if (!style_.shares_output || bytes.empty()) return write_standard_output(bytes);
  const std::lock_guard lock(mutex_);
  erase_status();
  inside_line_ = !bytes.ends_with('\n');
  write_standard_output(bytes);
}

}  // namespace tapvm::loader
