// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/base/message.hpp"

#include <fmt/core.h>

#include "loader/base/terminal.hpp"
#include "loader/base/text.hpp"

namespace tapvm::loader {

namespace {

using MessageKind = Message::Kind;

const char* type_of(MessageKind kind) {
  if (kind == MessageKind::kError) return "error";
  if (kind == MessageKind::kWarning) return "warning";
  return kind == MessageKind::kLoss ? "loss" : "note";
}

std::string_view without_newline(std::string_view text) {
  return text.ends_with('\n') ? text.substr(0, text.size() - 1) : text;
}

}  // namespace

std::string SourcePosition::text() const {
  return fmt::format("{}:{}:{}", file, line, column);
}

JsonObject& SourcePosition::add_to(JsonObject& object) const {
  return line == 0 ? object : object.text("file", file).count("line", line).count("column", column);
}

std::string as_text(const Message& message, bool in_color) {
  const auto label = [&](const char* word, const char* color) {
    return (in_color ? painted(word, color) : word) + ' ';
  };
  std::string lines;
  if (message.kind == MessageKind::kError) {
    lines = label("ERROR:", color::kError);
  } else if (message.kind != MessageKind::kNote) {
    lines = label("WARNING:", color::kWarning);
  }
  lines += printable(without_newline(message.text)) + '\n';
  for (const auto& [text, place] : message.notes) {
    lines += "  " + printable(place.line == 0 ? text : text + ' ' + place.text()) + '\n';
  }
  if (!message.hint.empty()) {
    lines += "  " + label("hint:", color::kHint) + printable(message.hint) + '\n';
  }
  if (message.prefix.empty()) return lines;
  std::string marked;
  for (const std::string& line : split(lines, "\n")) marked += message.prefix + line + '\n';
  return marked;
}

std::string as_json(const Message& message) {
  JsonObject object(type_of(message.kind));
  object.text("message", without_newline(message.text));
  if (message.kind == MessageKind::kLoss) {
    object.text("cause", message.code).count("count", message.count);
  }
  message.position.add_to(object);
  if (!message.probe.empty()) object.text("probe", message.probe);
  if (const auto& totals = message.totals) {
    object.count("errors", totals->errors).count("skipped", totals->skipped);
  }
  if (!message.hint.empty()) object.text("hint", message.hint);
  std::vector<JsonObject> notes;
  for (const Message::Note& note : message.notes) {
    note.position.add_to(notes.emplace_back().text("message", note.text));
  }
  if (!notes.empty()) object.objects("notes", notes);
  if (message.kind == MessageKind::kError) object.text("code", message.code);
  if (!message.host.empty()) object.text("host", message.host);
  return object.line();
}

}  // namespace tapvm::loader
