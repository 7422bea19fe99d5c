// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/run/input.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace tapvm::loader {

namespace {

// Small, so that the output of one batch of handlers fits the buffer.
constexpr std::size_t kInputBatchSize = 512;

// Touching the terminal from there would stop the process, with its probes still attached.
bool is_in_background() {
  const pid_t foreground = ::tcgetpgrp(STDIN_FILENO);
  return foreground > 0 && foreground != ::getpgrp();
}

}  // namespace

bool Input::is_wanted_by(const Program& program) {
  return std::ranges::any_of(program.sites(),
                             [](const tvm_site& site) { return site.kind == TVM_PROBE_INPUT; });
}

Input::Input(const Program& program, Session& session, u32 string_size, Messages& messages)
    : session_(session), messages_(messages), string_size_(string_size), descriptor_(STDIN_FILENO) {
  for (u32 index = 0; index < program.sites().size(); ++index) {
    const tvm_site& site = program.sites()[index];
    if (site.kind == TVM_PROBE_INPUT) probes_.push_back({index, site.amount == 1});
  }
  if (is_in_background()) {
    messages_.warning("input probes get nothing from the terminal in a background job");
    descriptor_ = -1;
  } else if (!std::ranges::all_of(probes_, &Probe::takes_lines)) {
    take_single_keys();
  }
}

Input::~Input() {
  if (terminal_before_ && !is_in_background()) {
    ::tcsetattr(STDIN_FILENO, TCSANOW, &*terminal_before_);
  }
}

void Input::take_single_keys() {
  termios terminal{};
  if (::tcgetattr(STDIN_FILENO, &terminal) != 0) return;
  terminal_before_ = terminal;
  terminal.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
  terminal.c_cc[VMIN] = 1;
  terminal.c_cc[VTIME] = 0;
  ::tcsetattr(STDIN_FILENO, TCSANOW, &terminal);
}

bool Input::pass_on() {
  if (wait_for({{descriptor_, POLLIN}}, Clock::now()) == 0) return false;
  char batch[kInputBatchSize];
  const ssize_t size = ::read(descriptor_, batch, sizeof batch);
  if (size < 0 && (errno == EINTR || errno == EAGAIN)) return false;
  if (size < 0) messages_.loss(system_failure("read standard input").what());
  if (size <= 0) finish();
  for (ssize_t i = 0; i < size; ++i) pass_character(batch[i]);
  return true;
}

// At a newline both kinds of probe run, in the order of the script.
void Input::pass_character(char character) {
  // One byte more than a string holds lets the runtime count the cut.
  if (line_.size() < string_size_) line_ += character;
  for (const Probe& probe : probes_) {
    if (!probe.takes_lines) session_.input(probe.site, {&character, 1});
    if (probe.takes_lines && character == '\n') session_.input(probe.site, line_);
  }
  if (character == '\n') line_.clear();
}

void Input::finish() {
  descriptor_ = -1;
  for (const Probe& probe : probes_) {
    if (probe.takes_lines && !line_.empty()) session_.input(probe.site, line_);
  }
}

}  // namespace tapvm::loader
