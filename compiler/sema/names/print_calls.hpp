// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The print family, whose members look like functions and are not.

#include <string>
#include <vector>

#include "compiler/syntax/tree.hpp"

namespace tapvm {

std::vector<std::string> print_function_names();

// If `call` is one of the family, makes it a kPrint or kSprint and returns true. Those without a
// format get an empty one, and operands that are to be printed one after another.
// Throws CompileError.
bool resolve_print_call(Expr& call);

// The type of each argument that `format` takes. Throws CompileError, with no location.
std::vector<Type> format_arguments(const std::string& format);

// Gives a kPrint or kSprint without a format the one that suits the types of its operands.
void write_format(Expr& print);

}  // namespace tapvm
