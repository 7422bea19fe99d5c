// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Each format is a sink that writes to a destination. doc/output.md specifies them.

#include <memory>

#include "loader/events/sink.hpp"
#include "loader/output/files/destination.hpp"

namespace tapvm::loader {

std::unique_ptr<EventSink> text_format(std::unique_ptr<Destination> destination);
// Text that clears the terminal for each report, and cuts all but the last to what fits there.
std::unique_ptr<EventSink> screen_format(std::unique_ptr<Destination> destination);
// Each Print must be one line.
std::unique_ptr<EventSink> json_format(std::unique_ptr<Destination> destination);
// These three read only Stack events, and the records that say what those measure.
std::unique_ptr<EventSink> folded_format(std::unique_ptr<Destination> destination,
                                         Messages& messages);
std::unique_ptr<EventSink> flame_graph_format(std::unique_ptr<Destination> destination,
                                              Messages& messages);
std::unique_ptr<EventSink> pprof_format(std::unique_ptr<Destination> destination,
                                        Messages& messages);
// It reads only the records of the timeline.
std::unique_ptr<EventSink> timeline_format(std::unique_ptr<Destination> destination,
                                           Messages& messages);
// The frames of events/wire.hpp.
std::unique_ptr<EventSink> wire_format(std::unique_ptr<Destination> destination, bool wants_values);

}  // namespace tapvm::loader
