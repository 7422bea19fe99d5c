// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Trees back to text, for -p1 and -p2. What was parsed prints as a script that parses alike.

#include <string>

#include "compiler/syntax/script.hpp"

namespace tapvm {

std::string to_text(const Expr& expr);
// In braces, with no final newline.
std::string to_text(const Stmt& body);
std::string to_text(const std::vector<ProbePoint>& points);
std::string to_text(const Script& script);

}  // namespace tapvm
