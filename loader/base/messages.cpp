// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/base/messages.hpp"

#include <unistd.h>

#include "loader/base/descriptor.hpp"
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

void Messages::error(std::string_view text, std::string_view hint) {
  say("ERROR: ", text, hint);
}

void Messages::warning(std::string_view text, std::string_view hint) {
  if (warnings_suppressed_ || (verbosity_ < 2 && is_repeat(text))) return;
  loss(text, hint);
}

void Messages::loss(std::string_view text, std::string_view hint) {
  say("WARNING: ", text, hint);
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

void Messages::say(std::string_view label, std::string_view text, std::string_view hint) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  std::string lines = std::string(label) + printable(text) + '\n';
  if (!hint.empty()) lines += "  hint: " + printable(hint) + '\n';
  const std::lock_guard lock(mutex_);
  sink_(lines);
}

}  // namespace tapvm::loader
