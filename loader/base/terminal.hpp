// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace tapvm::loader {

enum class ColorChoice : std::uint8_t { kAuto, kAlways, kNever };

// How messages are written.
struct Style {
  bool json = false;
  bool color = false;
  bool progress = false;
  bool shares_output = false;  // Standard output is the same terminal, or the same JSON stream.
};

// What suits standard error and the environment.
Style choose_style(bool json, ColorChoice color);

// The parameters of the terminal's "select graphic rendition".
namespace color {
inline constexpr char kError[] = "1;31";
inline constexpr char kWarning[] = "1;35";
inline constexpr char kHint[] = "1;36";
inline constexpr char kCaret[] = "1;32";
inline constexpr char kPlace[] = "1";
}  // namespace color

std::string painted(std::string_view text, const char* color);

struct TerminalSize {
  std::size_t columns = 80;
  std::size_t rows = 24;
};

TerminalSize terminal_size(int descriptor);
// Whether standard output is a terminal that can be cleared.
bool output_is_screen();

}  // namespace tapvm::loader
