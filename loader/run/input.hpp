// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <termios.h>

#include <optional>
#include <string>
#include <vector>

#include "loader/base/messages.hpp"
#include "loader/session/session.hpp"

namespace tapvm::loader {

// Passes standard input to a program's input probes. While it lives, a terminal gives each key at
// once and does not echo it, if a probe wants single characters.
class Input {
 public:
  static bool is_wanted_by(const Program& program);

  Input(const Program& program, Session& session, u32 string_size, Messages& messages);
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  ~Input();

  // Negative once there is no more.
  int descriptor() const { return descriptor_; }
  // Passes on some of what has come. False if there was nothing.
  bool pass_on();

 private:
  struct Probe {
    u32 site;
    bool takes_lines;
  };

  void take_single_keys();
  void pass_character(char character);
  void finish();

  Session& session_;
  Messages& messages_;
  std::vector<Probe> probes_;
  std::size_t string_size_;
  int descriptor_;
  std::string line_;
  std::optional<termios> terminal_before_;
};

}  // namespace tapvm::loader
