// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "tests/fuzz/fuzzer.hpp"
#include "tests/fuzz/programs/draft.hpp"

namespace tapvm::fuzz {

// Makes a change that keeps the program well typed, or nearly so.
void mutate(Draft& draft, Random& random);

}  // namespace tapvm::fuzz
