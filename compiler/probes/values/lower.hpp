// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>

#include "compiler/syntax/tree.hpp"
#include "compiler/target/model/location.hpp"

namespace tapvm::probes {

// The script expression that computes what the debug information describes.
Expr lower(const target::Expression& expression, Space space);

// One of the words of a system call, a tracepoint or a packet.
Expr event_word(std::int64_t index);

// What `value` was on entry to the function that is now returning. It keeps its C type.
Expr saved_on_entry(Expr value);

// `value + amount`, folded where it can be.
Expr plus(Expr value, std::int64_t amount);

// Shifts left by a positive count, and right, filling with zeros, by a negative one.
Expr shifted(Expr value, int count);

// The low bits of a value, extended to 64.
Expr extend(Expr value, unsigned bits, bool is_signed);

}  // namespace tapvm::probes
