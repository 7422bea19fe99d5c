// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// What `tapvm` and `tapvm-run` share.

#include <functional>
#include <string>
#include <vector>

#include "loader/base/messages.hpp"
#include "loader/commands/flags.hpp"
#include "loader/run/run.hpp"

namespace tapvm::loader {

struct CommonOptions {
  RunOptions run;
  int verbosity = 0;
  ColorChoice color = ColorChoice::kAuto;
  bool quiet = false;
  bool wants_help = false;
  bool wants_version = false;
  std::vector<std::string> warnings;  // About the options themselves.
};

// The flags that mean the same to both commands.
std::vector<Flag> common_flags(CommonOptions& options);

// Actions that the commands have under different names.
Flag::Action define_limit(CommonOptions& options);
Flag::Action set_buffer_size(CommonOptions& options);
Flag::Action set_namespaces(CommonOptions& options);
Flag::Action set_color(CommonOptions& options);
Flag::Action turn_on(CommonOptions& options, const char* setting);
Flag::Action warn_that(CommonOptions& options, const char* warning);

// Prints the help or the version, if that was asked for.
bool answer_query(const CommonOptions& options, const Syntax& syntax);
// Applies -v, -w, --color and --format, and gives the warnings.
void set_up_messages(const CommonOptions& options, Messages& messages);

// The body of main(): reports whatever `command` throws, and returns the exit status.
int run_command(int argc, char** argv,
                const std::function<int(std::vector<std::string>, Messages&)>& command);

}  // namespace tapvm::loader
