// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/diagnostics/report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/diagnostics/text.hpp"

namespace tapvm {
namespace {

constexpr std::size_t kContextBytes = 100;  // Shown on each side of the caret.
constexpr std::size_t kMaxMessageBytes = 2000;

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

std::string shortened(std::string_view message) {
  return fmt::format("{}{}", message.substr(0, kMaxMessageBytes),
                     message.size() > kMaxMessageBytes ? "..." : "");
}

Remark make_remark(Location location, std::string_view message, const SourceManager& sources) {
  if (!location.known()) return {shortened(message)};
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
  return {shortened(message),
          std::string(position.file),
          position.line,
          position.column,
          before + printable(after) + (at + after.size() < line.size() ? "..." : ""),
          caret,
          location.offset,
          location.length};
}

}  // namespace

Report make_report(const Diagnostic& diagnostic, const SourceManager& sources) {
  Report report{diagnostic.severity, make_remark(diagnostic.location, diagnostic.message, sources)};
  for (const std::string& hint : diagnostic.hints) report.hints.push_back(shortened(hint));
  for (const Note& note : diagnostic.notes) {
    report.notes.push_back(make_remark(note.location, note.message, sources));
  }
  return report;
}

std::string render(const Report& report, const Painter& paint) {
  const auto painted = [&](const std::string& text, ReportPart part) {
    return paint ? paint(text, part) : text;
  };
  const auto entry = [&](const char* label, ReportPart part, const Remark& remark) {
    std::string said = fmt::format("{} {}\n", painted(label, part), printable(remark.message));
    if (remark.line == 0) return said;
    const std::string place =
        fmt::format("{}:{}:{}:", printable(remark.file), remark.line, remark.column);
    return fmt::format("{} {}    {}\n{}\n", painted(place, ReportPart::kPlace), said,
                       remark.excerpt, painted("    " + remark.caret, ReportPart::kCaret));
  };
  std::string text = report.severity == Severity::kError
                         ? entry("error:", ReportPart::kError, report.remark)
                         : entry("warning:", ReportPart::kWarning, report.remark);
  for (const std::string& hint : report.hints) text += entry("  hint:", ReportPart::kHint, {hint});
  for (const Remark& note : report.notes) text += entry("note:", ReportPart::kHint, note);
  return text;
}

}  // namespace tapvm
