// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>

#include "loader/base/messages.hpp"
#include "loader/events/sink.hpp"
#include "loader/output/files/options.hpp"

namespace tapvm::loader {

// Writes one script's events as the options say.
std::unique_ptr<EventSink> open_output(const OutputOptions& options, Messages& messages);

// The two halves of that, for several scripts with one output: each has a first half of its own.
std::unique_ptr<EventSink> prepared_for(Format format, std::unique_ptr<EventSink> next,
                                        Messages& messages);
std::unique_ptr<EventSink> open_format(const OutputOptions& options, Messages& messages);

}  // namespace tapvm::loader
