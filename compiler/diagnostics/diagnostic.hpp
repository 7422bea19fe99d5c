// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <vector>

#include "compiler/diagnostics/source.hpp"

namespace tapvm {

enum class Severity : std::uint8_t { kWarning, kError };

// Another place that bears on a diagnostic.
struct Note {
  Location location;
  std::string message;
};

// Messages and hints start in lower case and have no final full stop.
struct Diagnostic {
  Severity severity = Severity::kError;
  Location location;
  std::string message;
  std::vector<std::string> hints;  // Ways forward.
  std::vector<Note> notes;
};

// How far a probe point was from matching anything.
enum class Miss : std::uint8_t { kNone, kNoSuchCode, kNoSuchFile };

// How any part of the compiler refuses: throw CompileError(where, "what").hint("cure").
class CompileError : public std::exception {
 public:
  CompileError(Location location, std::string message);
  // For code that does not know the script; sema fills in the location that it was working on.
  explicit CompileError(std::string message) : CompileError({}, std::move(message)) {}

  // Ignores an empty hint, so that it can take the result of suggest().
  CompileError hint(std::string text) &&;
  CompileError note(Location location, std::string message) &&;
  CompileError missing(Miss miss) &&;

  // Gives it `location` if it has none.
  CompileError or_at(Location location) &&;

  const Diagnostic& diagnostic() const { return diagnostic_; }
  Miss miss() const { return miss_; }
  const char* what() const noexcept override { return diagnostic_.message.c_str(); }

 private:
  Diagnostic diagnostic_;
  Miss miss_ = Miss::kNone;
};

// What one compilation has to say, in order. Repeats are dropped, and so is a flood.
class Diagnostics {
 public:
  void add(Diagnostic diagnostic);
  void error(Location location, std::string message, std::string hint = {});
  void warning(Location location, std::string message, std::string hint = {});

  // Whether more of that severity would be dropped, so that nobody need work out a hint.
  bool full(Severity severity) const;
  bool has_errors() const { return errors_ > 0; }
  const std::vector<Diagnostic>& all() const { return all_; }

 private:
  std::vector<Diagnostic> all_;
  std::size_t errors_ = 0;
  std::size_t warnings_ = 0;
};

}  // namespace tapvm
