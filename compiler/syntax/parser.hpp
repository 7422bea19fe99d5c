// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

#include "compiler/syntax/conditionals.hpp"
#include "compiler/syntax/lexer.hpp"
#include "compiler/syntax/macros.hpp"
#include "compiler/syntax/script.hpp"

namespace tapvm {

// What a file is read against.
struct Environment {
  ScriptArguments arguments;
  ConditionLookup condition;
};

// Each of these throws CompileError at the first fault.
Script parse_script(FileId file, std::string_view text, const Environment& environment,
                    const MacroLookup& library);
// A list of probe points, as given to -l; the result has one probe, with an empty body.
Script parse_listing(FileId file, std::string_view text, const Environment& environment,
                     const MacroLookup& library);
// A .stpm file.
std::vector<Macro> parse_macros(FileId file, std::string_view text, const Environment& environment);

}  // namespace tapvm
