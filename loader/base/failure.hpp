// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <string>
#include <utility>

namespace tapvm::loader {

// How any part of the loader gives up. The hint, which may be empty, is the way forward.
class Failure : public std::runtime_error {
 public:
  explicit Failure(const std::string& message, std::string hint = {})
      : std::runtime_error(message), hint_(std::move(hint)) {}

  const std::string& hint() const { return hint_; }

 private:
  std::string hint_;
};

// "cannot ACTION: REASON".
inline Failure system_failure(const std::string& action, int error = errno) {
  return Failure("cannot " + action + ": " + std::strerror(error));
}

}  // namespace tapvm::loader
