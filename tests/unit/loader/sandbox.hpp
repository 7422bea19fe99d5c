// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/types.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "loader/base/messages.hpp"

namespace tapvm::loader {

struct Outcome {
  int status;  // 128 + N for signal N.
  std::string out;
  std::string err;

  bool operator==(const Outcome&) const = default;
};
void PrintTo(const Outcome& outcome, std::ostream* stream);

inline Outcome prints(std::string out) {
  return {0, std::move(out), ""};
}

MATCHER_P(FailsWith, text, "") {
  return arg.status == 1 && arg.err.find(text) != std::string::npos;
}

// The message and hint of the Failure that `action` throws, or "" if it throws none.
std::string failure_of(const std::function<void()>& action);

// "FIRST\n" and so on, up to but not including `end`.
std::string numbered_lines(int first, int end);

// A test with a directory of its own, in which shell commands run. In them, `tapvm` and `tapvm-run`
// are the built commands, always with --runtime=user.
class Sandbox : public testing::Test {
 protected:
  struct Process {
    pid_t pid;
    std::string out;  // The files that take its output.
    std::string err;
  };

  Sandbox();
  ~Sandbox() override;

  std::string path(const std::string& name) const { return directory_ + "/" + name; }
  void write(const std::string& name, std::string_view bytes) const;
  std::string read(const std::string& name) const;
  bool exists(const std::string& name) const;

  Process start(const std::string& command);
  Outcome finish(const Process& process);
  Outcome sh(const std::string& command) { return finish(start(command)); }
  // `tapvm OPTIONS -e SCRIPT`, as the process itself.
  Process start_script(const std::string& script, const std::string& options = "");
  Outcome run(const std::string& script, const std::string& options = "") {
    return finish(start_script(script, options));
  }
  // These fail the test if it takes too long.
  void await(const std::function<bool()>& condition) const;
  void await_text(const std::string& name, std::string_view text) const;

  std::string said_;
  Messages messages_{[this](std::string_view text) { said_ += text; }};

 private:
  std::string directory_;
  std::vector<pid_t> running_;
  int started_ = 0;
};

}  // namespace tapvm::loader
