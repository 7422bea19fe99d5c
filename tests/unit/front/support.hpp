// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "compiler/compiler.hpp"

namespace tapvm::testing {

CompileResult run(Goal goal, const std::string& script, CompileOptions options = {});

// On one line, with single spaces.
std::string squeeze(const std::string& text);
std::string repeat(const std::string& text, std::size_t times);

// The squeezed output of -p1 without its heading, or of -p2; after a failure, the messages.
std::string parsed(const std::string& script, CompileOptions options = {});
std::string elaborated(const std::string& script, CompileOptions options = {});

// A script, and part of what compiling it must say.
struct Complaint {
  std::string script;
  std::string message;
};
void expect_refused(Goal goal, const std::vector<Complaint>& complaints);

}  // namespace tapvm::testing
