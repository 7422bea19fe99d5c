// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// From the compiler's bytecode to what the options ask for: a listing, files, native code.

#include "loader/commands/tapvm/options.hpp"

namespace tapvm::loader {

Program program_of(const CompileResult& result, const TapvmOptions& options);

// The program with the options that it should keep when it is run later.
Program to_store(const Program& program, const RunOptions& options);

// Returns the program to run.
Program write_products(Program program, TapvmOptions& options, Messages& messages);

}  // namespace tapvm::loader
