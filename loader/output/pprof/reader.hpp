// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string_view>

#include "loader/events/sink.hpp"

namespace tapvm::loader {

// Gives `sink` what a pprof profile measures, and then its stacks. The bytes are not gzipped.
// Throws if they are damaged.
void read_pprof(std::string_view bytes, EventSink& sink);

}  // namespace tapvm::loader
