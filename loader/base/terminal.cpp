// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/base/terminal.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

namespace tapvm::loader {

namespace {

std::string_view environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool output_is_standard_error() {
  struct stat output {};
  struct stat errors {};
  return ::fstat(STDOUT_FILENO, &output) == 0 && ::fstat(STDERR_FILENO, &errors) == 0 &&
         output.st_dev == errors.st_dev && output.st_ino == errors.st_ino;
}

}  // namespace

Style choose_style(bool json, ColorChoice color) {
  if (json) return {.json = true, .shares_output = output_is_standard_error()};
  const bool terminal = ::isatty(STDERR_FILENO) != 0 && environment_value("TERM") != "dumb";
  const bool suits = terminal && environment_value("NO_COLOR").empty();
  return {.color = color == ColorChoice::kAlways || (color == ColorChoice::kAuto && suits),
          .progress = terminal,
          .shares_output = terminal && output_is_standard_error()};
}

std::string painted(std::string_view text, const char* color) {
  return fmt::format("\033[{}m{}\033[0m", color, text);
}

TerminalSize terminal_size(int descriptor) {
  winsize size{};
  TerminalSize known;
  if (::ioctl(descriptor, TIOCGWINSZ, &size) != 0) return known;
  if (size.ws_col != 0) known.columns = size.ws_col;
  if (size.ws_row != 0) known.rows = size.ws_row;
  return known;
}

bool output_is_screen() {
  return ::isatty(STDOUT_FILENO) != 0 && environment_value("TERM") != "dumb";
}

}  // namespace tapvm::loader
