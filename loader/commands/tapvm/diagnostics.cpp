// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/commands/tapvm/diagnostics.hpp"

#include "loader/base/text.hpp"

namespace tapvm::loader {

namespace {

std::string in_color(std::string_view text, ReportPart part) {
  // In the order of ReportPart.
  constexpr const char* kColors[] = {color::kError, color::kWarning, color::kHint, color::kPlace,
                                     color::kCaret};
  return painted(text, kColors[static_cast<std::size_t>(part)]);
}

SourcePosition position_of(const Remark& remark) {
  return {remark.file, remark.line, remark.column};
}

Message message_of(const Report& report) {
  Message message{
      .kind = report.severity == Severity::kError ? Message::Kind::kError : Message::Kind::kWarning,
      .text = report.remark.message,
      .hint = join(report.hints, "\n"),
      .code = "compile",
      .position = position_of(report.remark)};
  for (const Remark& note : report.notes)
    message.notes.push_back({note.message, position_of(note)});
  return message;
}

}  // namespace

void report_diagnostics(const CompileResult& result, Messages& messages) {
  for (const Report& report : result.reports) {
    if (messages.style().json) {
      messages.say(message_of(report));
    } else {
      messages.pass_on(render(report, messages.style().color ? Painter(in_color) : Painter()));
    }
  }
}

}  // namespace tapvm::loader
