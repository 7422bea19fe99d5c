// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <memory>

#include "loader/events/sink.hpp"
#include "loader/output/files/options.hpp"

namespace tapvm::loader {

// A bulk file for each CPU: `cpus` of them at once, and others when they print.
std::unique_ptr<EventSink> open_bulk_files(const OutputOptions& options, std::uint32_t cpus,
                                           bool detached);

}  // namespace tapvm::loader
