// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "tests/fuzz/fuzzer.hpp"
#include "tests/fuzz/programs/draft.hpp"

namespace tapvm::fuzz {

// Mends a few of the faults that the verifier names, and gives the file whether or not it then
// passes. Nothing else is mended, so a fault that the verifier overlooks gets to run.
test::Bytes repaired(Draft draft, Random& random);

}  // namespace tapvm::fuzz
