// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdlib>
#include <exception>
#include <thread>
#include <utility>

#include "loader/base/messages.hpp"

namespace tapvm::loader {

// For work that others would wait for without end. Its failure ends the process, which removes the
// probes.
template <typename Work>
std::thread start_vital_thread(Messages& messages, Work work) {
  return std::thread([&messages, work = std::move(work)] {
    try {
      work();
    } catch (const std::exception& error) {
      messages.error(error.what());
      std::_Exit(EXIT_FAILURE);
    }
  });
}

}  // namespace tapvm::loader
