// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <vector>

#include "loader/base/messages.hpp"
#include "loader/exporter/listeners.hpp"
#include "loader/exporter/pages.hpp"

namespace tapvm::loader {

// Answers HTTP until SIGINT or SIGTERM. A connection carries one request, and lasts at most
// `patience`.
void serve_pages(const Pages& pages, const std::vector<Listener>& listeners,
                 std::chrono::seconds patience, Messages& messages);

}  // namespace tapvm::loader
