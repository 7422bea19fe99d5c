// SPDX-License-Identifier: GPL-2.0-or-later
// Random values that a program can hold, leaning to those at the edge of something.
#pragma once

#include <string>

#include "tests/fuzz/fuzzer.hpp"

namespace tapvm::fuzz {

int64_t random_integer(Random& random);
std::string random_text(Random& random);
std::string random_format(Random& random);
// These are well formed, though no compiler would write them.
std::string random_regex_table(Random& random);
std::string random_names_table(Random& random);
std::string random_user_table(Random& random);

}  // namespace tapvm::fuzz
