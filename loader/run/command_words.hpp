// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

namespace tapvm::loader {

// The program and arguments that carry out a -c command. A simple command needs no shell, so that
// target() is the program itself. One that only needs expanding is exec'd by a shell, which keeps
// the process id. Anything else is given to `sh -c`.
std::vector<std::string> command_words(const std::string& command);

// The program that a -c command names; "" if it takes a shell to tell.
std::string command_program(const std::string& command);

// Searches PATH as a shell does. Throws if there is no such program.
std::string find_program(const std::string& name);

}  // namespace tapvm::loader
