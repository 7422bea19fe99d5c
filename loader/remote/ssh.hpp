// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "loader/base/descriptor.hpp"

namespace tapvm::loader {

// Throws unless --remote can reach this.
void check_remote_address(const std::string& address);

// The command that starts `tapvm-run --serve` there. Of the user's words, the far shell gets only
// `far_command`, the name of tapvm-run; "" is the usual one.
std::vector<std::string> serving_command(const std::string& address, const std::string& far_command,
                                         bool may_prompt);

// A running ssh. It outlives a Ctrl-C, after which it still has the end probes' output to carry,
// but not this object or this process.
class SshProcess {
 public:
  explicit SshProcess(std::vector<std::string> words);
  SshProcess(const SshProcess&) = delete;
  SshProcess& operator=(const SshProcess&) = delete;
  ~SshProcess() { end({}); }

  // Gives it this long to end by itself. Returns its exit status if it did.
  std::optional<int> end(Clock::duration grace);

  Descriptor input;
  Descriptor output;
  Descriptor errors;

 private:
  pid_t pid_ = -1;
};

}  // namespace tapvm::loader
