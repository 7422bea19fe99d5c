// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace tapvm {

// Numbers the files of one compilation from 1.
using FileId = std::uint32_t;
inline constexpr FileId kNoFile = 0;

// A run of bytes in a source file. The default is "nowhere".
struct Location {
  FileId file = kNoFile;
  std::uint32_t offset = 0;
  std::uint32_t length = 0;

  bool known() const { return file != kNoFile; }
  bool operator==(const Location&) const = default;
};

// A location as people count it: lines and columns from 1, a UTF-8 character being one column.
struct Position {
  std::string_view file;
  std::uint32_t line = 0;
  std::uint32_t column = 0;
  std::string_view line_text;
  std::uint32_t line_offset = 0;  // Where line_text starts in the file.
};

enum class Origin : std::uint8_t { kUser, kLibrary };

// Owns the text of every file that a compilation reads. Views of it stay valid while it lives.
class SourceManager {
 public:
  FileId add(std::string name, std::string text, Origin origin);
  // Does not copy `text`, which must outlive the manager.
  FileId add_static(std::string name, std::string_view text, Origin origin);

  std::string_view name(FileId file) const { return files_[file - 1].name; }
  std::string_view text(FileId file) const { return files_[file - 1].text; }
  bool in_library(Location location) const;

  // `location` must be known.
  Position position(Location location) const;
  // "FILE:LINE:COLUMN", or "" for an unknown location.
  std::string describe(Location location) const;

 private:
  struct File {
    std::string name;
    std::string storage;
    std::string_view text;
    Origin origin;
    // Filled on first use.
    mutable std::vector<std::uint32_t> line_starts;
    mutable std::vector<std::uint32_t> continuation_bytes;
  };
  std::deque<File> files_;
};

}  // namespace tapvm
