// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/diagnostics/diagnostic.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/diagnostics/text.hpp"

namespace tapvm {
namespace {

constexpr std::size_t kMaxPerSeverity = 50;
constexpr std::size_t kContextBytes = 100;  // Shown on each side of the caret.
constexpr std::size_t kMaxMessageBytes = 2000;

Diagnostic make(Severity severity, Location location, std::string message, std::string hint) {
  Diagnostic diagnostic{severity, location, std::move(message), {}, {}};
  if (!hint.empty()) diagnostic.hints.push_back(std::move(hint));
  return diagnostic;
}

// Control characters would act on the terminal, so each shows as '?', as does invalid UTF-8.
std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::string_view character = text.substr(0, character_length(text));
    const auto lead = static_cast<unsigned char>(character.front());
    const bool plain = character.size() > 1
                           ? character >= "\u00a0"
                           : (lead >= ' ' && lead < 0x7f) || lead == '\t' || lead == '\n';
    shown += plain ? character : "?";
    text.remove_prefix(character.size());
  }
  return shown;
}

std::string excerpt(Location location, const SourceManager& sources) {
  const Position position = sources.position(location);
  const std::string_view line = position.line_text;
  const std::size_t at = std::min<std::size_t>(location.offset - position.line_offset, line.size());
  const std::size_t from = at > kContextBytes ? at - kContextBytes : 0;
  const std::string before = (from > 0 ? "..." : "") + printable(line.substr(from, at - from));
  const std::string_view after = line.substr(at, kContextBytes);

  std::string caret;
  for (std::string_view rest = before; !rest.empty(); rest.remove_prefix(character_length(rest))) {
    caret += rest.front() == '\t' ? '\t' : ' ';
  }
  caret += '^';
  const std::size_t width = count_characters(after.substr(0, location.length));
  if (width > 1) caret.append(width - 1, '~');
  return fmt::format("    {}{}{}\n    {}\n", before, printable(after),
                     at + after.size() < line.size() ? "..." : "", caret);
}

std::string entry(std::string_view label, Location location, std::string_view message,
                  const SourceManager& sources) {
  const std::string text =
      fmt::format("{}: {}{}\n", label, printable(message.substr(0, kMaxMessageBytes)),
                  message.size() > kMaxMessageBytes ? "..." : "");
  if (!location.known()) return text;
  return printable(sources.describe(location)) + ": " + text + excerpt(location, sources);
}

}  // namespace

CompileError::CompileError(Location location, std::string message)
    : diagnostic_(make(Severity::kError, location, std::move(message), {})) {}

CompileError CompileError::hint(std::string text) && {
  if (!text.empty()) diagnostic_.hints.push_back(std::move(text));
  return std::move(*this);
}

CompileError CompileError::note(Location location, std::string message) && {
  diagnostic_.notes.push_back({location, std::move(message)});
  return std::move(*this);
}

CompileError CompileError::or_at(Location location) && {
  if (!diagnostic_.location.known()) diagnostic_.location = location;
  return std::move(*this);
}

void Diagnostics::add(Diagnostic diagnostic) {
  const bool is_error = diagnostic.severity == Severity::kError;
  std::size_t& count = is_error ? errors_ : warnings_;
  const auto repeats = [&](const Diagnostic& other) {
    return other.location == diagnostic.location && other.message == diagnostic.message;
  };
  if (full(diagnostic.severity) || std::any_of(all_.begin(), all_.end(), repeats)) return;
  if (++count > kMaxPerSeverity) {
    diagnostic =
        make(diagnostic.severity, {},
             fmt::format("further {} are not shown", is_error ? "errors" : "warnings"), {});
  }
  all_.push_back(std::move(diagnostic));
}

bool Diagnostics::full(Severity severity) const {
  return (severity == Severity::kError ? errors_ : warnings_) > kMaxPerSeverity;
}

void Diagnostics::error(Location location, std::string message, std::string hint) {
  add(make(Severity::kError, location, std::move(message), std::move(hint)));
}

void Diagnostics::warning(Location location, std::string message, std::string hint) {
  add(make(Severity::kWarning, location, std::move(message), std::move(hint)));
}

std::string render(const Diagnostic& diagnostic, const SourceManager& sources) {
  const char* label = diagnostic.severity == Severity::kError ? "error" : "warning";
  std::string text = entry(label, diagnostic.location, diagnostic.message, sources);
  for (const std::string& hint : diagnostic.hints) text += entry("  hint", {}, hint, sources);
  for (const Note& note : diagnostic.notes) {
    text += entry("note", note.location, note.message, sources);
  }
  return text;
}

}  // namespace tapvm
