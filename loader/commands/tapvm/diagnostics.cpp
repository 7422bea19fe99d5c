// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/commands/tapvm/diagnostics.hpp"

#include "compiler/diagnostics/rendered.hpp"
#include "loader/base/text.hpp"

namespace tapvm::loader {

namespace {

using Entries = std::vector<RenderedEntry>;

std::string in_color(const Entries& entries) {
  // In the order of RenderedEntry::Kind.
  constexpr const char* kColors[] = {color::kError, color::kWarning, color::kHint, color::kHint};
  std::string text;
  for (const RenderedEntry& entry : entries) {
    if (!entry.place.empty()) text += painted(std::string(entry.place) + ':', color::kPlace) + ' ';
    text += painted(entry.label, kColors[entry.kind]) + ' ' + entry.message + '\n';
    if (entry.caret.empty()) continue;
    text.append(entry.source) += '\n' + painted(entry.caret, color::kCaret) + '\n';
  }
  return text;
}

JsonObject fields_of(const RenderedEntry& entry) {
  return JsonObject().text("message", entry.message).add(position_fields(entry.place));
}

std::string in_json(const Entries& entries) {
  std::string lines;
  for (auto entry = entries.begin(); entry != entries.end();) {
    JsonObject object(entry->kind == RenderedEntry::kWarning ? "warning" : "error");
    object.add(fields_of(*entry));
    std::vector<std::string> hints;
    std::vector<std::string> notes;
    for (++entry; entry != entries.end() && entry->kind >= RenderedEntry::kHint; ++entry) {
      if (entry->kind == RenderedEntry::kHint) {
        hints.push_back(entry->message);
      } else {
        notes.push_back(fields_of(*entry).str());
      }
    }
    if (!hints.empty()) object.text("hint", join(hints, "\n"));
    if (!notes.empty()) object.raw("notes", '[' + join(notes, ",") + ']');
    lines += object.line();
  }
  return lines;
}

}  // namespace

void report_diagnostics(const CompileResult& result, Messages& messages) {
  const Style& style = messages.style();
  if (!style.json && !style.color) return messages.pass_on(result.messages);
  const Entries entries = read_rendered(result.messages);
  messages.pass_on(style.json ? in_json(entries) : in_color(entries));
}

}  // namespace tapvm::loader
