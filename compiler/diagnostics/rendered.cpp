// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/diagnostics/rendered.hpp"

#include <algorithm>
#include <optional>

namespace tapvm {
namespace {

// In the order of RenderedEntry::Kind.
constexpr std::string_view kLabels[] = {"error: ", "warning: ", "  hint: ", "note: "};
constexpr std::string_view kIndent = "    ";

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

bool ends_with_line_and_column(std::string_view place) {
  for (int number = 0; number < 2; ++number) {
    const std::size_t colon = place.find_last_not_of("0123456789");
    if (colon == std::string_view::npos || colon + 1 == place.size() || place[colon] != ':') {
      return false;
    }
    place = place.substr(0, colon);
  }
  return true;
}

std::optional<RenderedEntry> entry_after(std::string_view place, std::string_view rest) {
  for (const std::string_view& label : kLabels) {
    if (!rest.starts_with(label)) continue;
    return RenderedEntry{static_cast<RenderedEntry::Kind>(&label - kLabels),
                         place,
                         label.substr(0, label.size() - 1),
                         std::string(rest.substr(label.size())),
                         {},
                         {}};
  }
  return std::nullopt;
}

std::optional<RenderedEntry> entry_starting(std::string_view line) {
  std::optional<RenderedEntry> entry = entry_after({}, line);
  for (std::size_t at = line.find(": "); !entry && at != std::string_view::npos;
       at = line.find(": ", at + 1)) {
    const std::string_view place = line.substr(0, at);
    if (ends_with_line_and_column(place)) entry = entry_after(place, line.substr(at + 2));
  }
  return entry;
}

bool is_caret_line(std::string_view line) {
  const std::size_t caret = line.find_first_not_of(" \t");
  return caret != std::string_view::npos && line[caret] == '^' &&
         line.find_first_not_of('~', caret + 1) == std::string_view::npos;
}

}  // namespace

std::vector<RenderedEntry> read_rendered(std::string_view text) {
  std::vector<RenderedEntry> entries;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    std::string_view after_next = text;
    const std::string_view next = take_line(after_next);
    if (!entries.empty() && line.starts_with(kIndent) && is_caret_line(next)) {
      entries.back().source = line;
      entries.back().caret = next;
      text = after_next;
    } else if (auto entry = entry_starting(line)) {
      entries.push_back(std::move(*entry));
    } else {
      if (entries.empty()) entries.emplace_back();
      entries.back().message.append("\n").append(line);
    }
  }
  return entries;
}

}  // namespace tapvm
