// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The first stage of preprocessing: `@define` and its uses.

#include <functional>
#include <string_view>
#include <vector>

#include "compiler/syntax/cursor.hpp"

namespace tapvm {

struct Macro {
  Token name;  // Without its `@`.
  std::vector<std::string_view> parameters;
  Tokens body;
};

// Finds a macro that the file itself does not define; null if there is none.
using MacroLookup = std::function<const Macro*(std::string_view name)>;

// Reads `@define NAME(PARAMETERS) %( BODY %)`.
Macro read_macro(Cursor& cursor);

// Tokens from a library macro take the location of its use, so that all of the result lies in the
// file that `tokens` came from.
Tokens expand_macros(Tokens tokens, const MacroLookup& library);

}  // namespace tapvm
