// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/diagnostics/diagnostic.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace tapvm {
namespace {

constexpr std::size_t kMaxPerSeverity = 50;

Diagnostic make(Severity severity, Location location, std::string message, std::string hint) {
  Diagnostic diagnostic{severity, location, std::move(message), {}, {}};
  if (!hint.empty()) diagnostic.hints.push_back(std::move(hint));
  return diagnostic;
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

CompileError CompileError::missing(Miss miss) && {
  miss_ = miss;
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

}  // namespace tapvm
