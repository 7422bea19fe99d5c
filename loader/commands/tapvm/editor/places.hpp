// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Places as the Language Server Protocol gives them.

#include <cstddef>
#include <string>
#include <string_view>

namespace tapvm::loader {

// Both count from 0, and the second in UTF-16 units.
struct EditorPosition {
  std::size_t line = 0;
  std::size_t character = 0;
};

EditorPosition editor_position(std::string_view text, std::size_t offset);
// A place past the end of a line or of the text means that end.
std::size_t offset_at(std::string_view text, EditorPosition position);

std::string file_uri(std::string_view absolute_path);

}  // namespace tapvm::loader
