// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>

#include "tests/fuzz/fuzzer.hpp"

namespace tapvm::fuzz {

// Changes one field or operand of a file with no regard for the rules. A file that cannot be
// decoded comes back as it is.
std::string damaged(std::string_view file, Random& random);

// Makes the header of a file right again, so that the reader goes on to the rest.
void reseal(std::string& file);

}  // namespace tapvm::fuzz
