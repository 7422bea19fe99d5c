// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/commands/tapvm/editor/places.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/utf8.hpp"

namespace tapvm::loader {

namespace {

struct TextWalk {
  std::string_view text;
  std::size_t offset = 0;
  EditorPosition position{};

  bool at_line_end() const { return text[offset] == '\n' || text[offset] == '\r'; }

  void step() {
    if (at_line_end()) {
      offset += text.substr(offset, 2) == "\r\n" ? 2 : 1;
      position = {position.line + 1, 0};
      return;
    }
    const base::Character character = base::first_character(text.substr(offset));
    offset += std::max<std::size_t>(character.length, 1);
    position.character += character.length == 4 ? 2 : 1;
  }
};

}  // namespace

EditorPosition editor_position(std::string_view text, std::size_t offset) {
  TextWalk walk{text};
  while (walk.offset < std::min(offset, text.size())) walk.step();
  return walk.position;
}

std::size_t offset_at(std::string_view text, EditorPosition position) {
  TextWalk walk{text};
  while (walk.offset < text.size() &&
         (walk.position.line < position.line ||
          (walk.position.character < position.character && !walk.at_line_end()))) {
    walk.step();
  }
  return walk.offset;
}

std::string file_uri(std::string_view absolute_path) {
  std::string uri = "file://";
  for (const unsigned char byte : absolute_path) {
    const bool is_plain =
        std::isalnum(byte) != 0 ||
        std::string_view("/-._~").find(static_cast<char>(byte)) != std::string_view::npos;
    uri += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

}  // namespace tapvm::loader
