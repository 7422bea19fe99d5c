// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Each format is a sink that writes to a destination. doc/output.md specifies them.

#include <memory>

#include "loader/events/sink.hpp"
#include "loader/output/files/destination.hpp"

namespace tapvm::loader {

std::unique_ptr<EventSink> text_format(std::unique_ptr<Destination> destination);
// Each Print must be one line.
std::unique_ptr<EventSink> json_format(std::unique_ptr<Destination> destination);
// These two read only Stack events.
std::unique_ptr<EventSink> folded_format(std::unique_ptr<Destination> destination,
                                         Messages& messages);
std::unique_ptr<EventSink> flame_graph_format(std::unique_ptr<Destination> destination,
                                              Messages& messages);
// The frames of events/wire.hpp.
std::unique_ptr<EventSink> wire_format(std::unique_ptr<Destination> destination, bool wants_values);

}  // namespace tapvm::loader
