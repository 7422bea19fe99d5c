// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The messages of the Language Server Protocol on standard input and output: headers, and a body.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace tapvm::loader {

class EditorChannel {
 public:
  // The next body, or nothing at the end of input. What has no valid header is passed over, and a
  // body that is too long to be a script comes as "".
  std::optional<std::string> receive();
  bool has_input() const;
  static void send(std::string_view body);

 private:
  bool fill();
  std::optional<std::size_t> read_header();

  std::string buffer_;
};

}  // namespace tapvm::loader
