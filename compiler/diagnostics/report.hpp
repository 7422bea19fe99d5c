// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// A diagnostic that outlives the sources which it speaks of, and its text.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/diagnostics/diagnostic.hpp"

namespace tapvm {

struct Remark {
  std::string message;
  std::string file{};
  std::uint32_t line = 0;  // 0 if it has no place.
  std::uint32_t column = 0;
  // The source around the place, made printable, and what marks the place when it stands below
  // that.
  std::string excerpt{};
  std::string caret{};
  // The place in bytes. The cache of compilations does not keep it.
  std::uint32_t offset = 0;
  std::uint32_t length = 0;
};

struct Report {
  Severity severity = Severity::kError;
  Remark remark;
  std::vector<std::string> hints{};
  std::vector<Remark> notes{};
};

Report make_report(const Diagnostic& diagnostic, const SourceManager& sources);

enum class ReportPart : std::uint8_t { kError, kWarning, kHint, kPlace, kCaret };
using Painter = std::function<std::string(std::string_view text, ReportPart part)>;

// "FILE:LINE:COLUMN: error: MESSAGE", the source line with a caret, then hints and notes.
std::string render(const Report& report, const Painter& paint = {});

}  // namespace tapvm
