// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "compiler/native/listing.hpp"

namespace tapvm::native {

// The C for the blocks in a program's settings (doc/bytecode.md), which defines the
// `struct tvm_embedded` named `script_c`; "" if there are none. Throws target::Error.
std::string embedded_c(const Listing& listing);

}  // namespace tapvm::native
