// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace tapvm::loader {

// One option of a command. This is the commands' whole view of CLI11, which compiles slowly.
struct Flag {
  using Action = std::function<void(const std::string& value)>;

  const char* names;  // "-v,--verbose"
  const char* value;  // What help calls the value; null for a switch, which may still have "=X".
  const char* help;   // Null keeps it out of the help.
  Action action;
};

struct Syntax {
  std::string command;
  std::string usage;
  std::vector<Flag> flags;

  void add(std::vector<Flag> more);
};

// Acts on the options in the order given, wherever they stand, and returns the other arguments.
// As with getopt, "--" ends the options and a long name may be shortened.
std::vector<std::string> parse_arguments(const Syntax& syntax, std::vector<std::string> arguments);

std::string help_text(const Syntax& syntax);

// Actions for the commonest flags.
Flag::Action store_in(std::string& variable);
Flag::Action append_to(std::vector<std::string>& list);
Flag::Action set_to(bool& variable, bool value = true);
Flag::Action ignore();
// Fails with "WHAT is not supported".
Flag::Action unsupported(const char* what, const char* hint);

}  // namespace tapvm::loader
