// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// What is said on standard error, before it becomes text or JSON.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "loader/base/json.hpp"

namespace tapvm::loader {

// A place in a script.
struct SourcePosition {
  std::string file;
  std::uint32_t line = 0;  // 0 if the place is not known.
  std::uint32_t column = 0;

  // "FILE:LINE:COLUMN"
  std::string text() const;
  // Adds file, line and column, if they are known.
  JsonObject& add_to(JsonObject& object) const;
};

struct Message {
  enum class Kind : std::uint8_t { kNote, kError, kWarning, kLoss };

  // Another place that bears on it.
  struct Note {
    std::string text;
    SourcePosition position;
  };

  struct Totals {
    std::uint64_t errors = 0;
    std::uint64_t skipped = 0;
  };

  Kind kind = Kind::kNote;
  std::string text{};
  std::string hint{};
  std::string code{};       // An error's, or a loss's cause. doc/output.md lists both.
  std::uint64_t count = 0;  // Of what was lost.
  SourcePosition position{};
  std::string probe{};
  std::vector<Note> notes{};
  std::optional<Totals> totals{};
  // With --remote: the device, and what starts each line of text.
  std::string host{};
  std::string prefix{};
};

// Each gives whole lines, whatever bytes the message holds.
std::string as_text(const Message& message, bool in_color);
std::string as_json(const Message& message);

}  // namespace tapvm::loader
