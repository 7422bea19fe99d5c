// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/diagnostics/source.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/diagnostics/text.hpp"

namespace tapvm {
namespace {

// A line ends at LF, or at a CR that no LF follows.
std::vector<std::uint32_t> find_line_starts(std::string_view text) {
  std::vector<std::uint32_t> starts{0};
  for (std::uint32_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\n' || (text[i] == '\r' && text.substr(i + 1, 1) != "\n")) {
      starts.push_back(i + 1);
    }
  }
  return starts;
}

std::vector<std::uint32_t> find_continuation_bytes(std::string_view text) {
  std::vector<std::uint32_t> found;
  for (std::uint32_t i = 0; i < text.size(); ++i) {
    if ((text[i] & 0x80) == 0) continue;
    for (std::size_t left = character_length(text.substr(i)); left > 1; --left)
      found.push_back(++i);
  }
  return found;
}

}  // namespace

FileId SourceManager::add(std::string name, std::string text, Origin origin) {
  const FileId id = add_static(std::move(name), {}, origin);
  // A byte order mark would count as a column.
  if (text.starts_with("\ufeff")) text.erase(0, 3);
  files_.back().storage = std::move(text);
  files_.back().text = files_.back().storage;
  return id;
}

FileId SourceManager::add_static(std::string name, std::string_view text, Origin origin) {
  files_.push_back({std::move(name), {}, text, origin, {}, {}});
  return static_cast<FileId>(files_.size());
}

bool SourceManager::in_library(Location location) const {
  return !location.known() || files_[location.file - 1].origin == Origin::kLibrary;
}

Position SourceManager::position(Location location) const {
  const File& file = files_[location.file - 1];
  if (file.line_starts.empty()) {
    file.line_starts = find_line_starts(file.text);
    file.continuation_bytes = find_continuation_bytes(file.text);
  }
  const auto& starts = file.line_starts;
  const auto next = std::upper_bound(starts.begin(), starts.end(), location.offset);
  const std::uint32_t start = *(next - 1);
  std::string_view line =
      file.text.substr(start, next == starts.end() ? std::string_view::npos : *next - start);
  const auto characters_before = [&](std::uint32_t offset) {
    const auto& skipped = file.continuation_bytes;
    return offset - (std::lower_bound(skipped.begin(), skipped.end(), offset) - skipped.begin());
  };
  const auto column = characters_before(location.offset) - characters_before(start) + 1;
  while (line.ends_with('\n') || line.ends_with('\r')) line.remove_suffix(1);
  return {file.name, static_cast<std::uint32_t>(next - starts.begin()),
          static_cast<std::uint32_t>(column), line, start};
}

std::string SourceManager::describe(Location location) const {
  if (!location.known()) return {};
  const Position where = position(location);
  return fmt::format("{}:{}:{}", where.file, where.line, where.column);
}

}  // namespace tapvm
