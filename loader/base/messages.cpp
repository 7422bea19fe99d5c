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

void Messages::error(std::string_view text, std::string_view hint, const JsonObject& facts) {
  say({"error", "ERROR:", color::kError}, text, hint, facts);
}

void Messages::warning(std::string_view text, std::string_view hint, const JsonObject& facts) {
  if (warnings_suppressed_ || (verbosity_ < 2 && is_repeat(text))) return;
  say({"warning", "WARNING:", color::kWarning}, text, hint, facts);
}

void Messages::loss(std::string_view text, std::string_view hint) {
  say({"warning", "WARNING:", color::kWarning}, text, hint, {});
}

void Messages::lost(std::string_view cause, std::uint64_t count, std::string_view text,
                    std::string_view hint, const JsonObject& facts) {
  say({"loss", "WARNING:", color::kWarning}, text, hint,
      JsonObject().text("cause", cause).count("count", count).add(facts));
}

void Messages::note(std::string_view text) {
  say({"note", nullptr, nullptr}, text, {}, {});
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

void Messages::say(const Kind& kind, std::string_view text, std::string_view hint,
                   const JsonObject& facts) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  if (style_.json) {
    JsonObject object(kind.type);
    object.text("message", text).add(facts);
    if (!hint.empty()) object.text("hint", hint);
    return pass_on(object.line());
  }
  const auto label = [&](const char* word, const char* color) {
    return (style_.color ? painted(word, color) : word) + ' ';
  };
  std::string lines = kind.label != nullptr ? label(kind.label, kind.color) : "";
  lines += printable(text) + '\n';
  if (!hint.empty()) lines += "  " + label("hint:", color::kHint) + printable(hint) + '\n';
  pass_on(lines);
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
  std::size_t size = std::min(shown.size(), terminal_width() - 1);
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
