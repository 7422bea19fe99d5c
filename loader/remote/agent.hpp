// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The device's end of `tapvm --remote`.

#include <functional>
#include <string>
#include <vector>

namespace tapvm::loader {

struct RemoteJob {
  std::vector<std::string> arguments;  // Options of tapvm-run.
  std::string program;                 // A .tvm file.
  int output;                          // The descriptors for the script's output, and for messages.
  int messages;
  bool wants_events;  // On both, in place of their text.
};

// Talks to the host over standard input and output, and does the one job that it asks for.
// `work` reports its own failures, and returns the exit status.
int serve_host(const std::function<int(RemoteJob)>& work);

}  // namespace tapvm::loader
