// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace tapvm::target {

/// Facts about the target are missing, damaged or belong to another kernel.
/// Any call into compiler/target/ may throw it; the caller adds the place in the script.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, std::string hint = {})
      : std::runtime_error(message), hint_(std::move(hint)) {}

  /// The way forward; may be empty or span several lines.
  [[nodiscard]] const std::string& hint() const { return hint_; }

 private:
  std::string hint_;
};

/// A name stands for no program or library.
class NoProgram : public Error {
 public:
  using Error::Error;
};

/// No symbol leads to an address, so it cannot be found in the running kernel.
class NoAnchor : public Error {
 public:
  using Error::Error;
};

}  // namespace tapvm::target
