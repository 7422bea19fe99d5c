// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>

#include "loader/base/messages.hpp"
#include "loader/events/sink.hpp"

namespace tapvm::loader {

// Gives `next` a Stack for each that the events hold, and makes a note of everything else.
// It names addresses by the running kernel.
std::unique_ptr<EventSink> reading_stacks(std::unique_ptr<EventSink> next, Messages& messages);

}  // namespace tapvm::loader
