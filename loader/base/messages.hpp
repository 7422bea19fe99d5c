// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "loader/base/failure.hpp"

namespace tapvm::loader {

// Everything that the commands say on standard error. Any thread may speak, and any bytes may be
// given: they are made printable here.
class Messages {
 public:
  // Gets whole lines.
  using Sink = std::function<void(std::string_view)>;
  static void to_standard_error(std::string_view text);

  explicit Messages(Sink sink = to_standard_error) : sink_(std::move(sink)) {}

  void redirect(Sink sink);
  void set_verbosity(int verbosity) { verbosity_ = verbosity; }
  int verbosity() const { return verbosity_; }
  void suppress_warnings() { warnings_suppressed_ = true; }

  void error(std::string_view text, std::string_view hint = {});
  void error(const Failure& failure) { error(failure.what(), failure.hint()); }
  // Said once, unless the verbosity is 2 or more.
  void warning(std::string_view text, std::string_view hint = {});
  // A warning that results are incomplete, which -w does not silence.
  void loss(std::string_view text, std::string_view hint = {});
  void note(std::string_view text) { say({}, text, {}); }
  // A note for -v.
  void detail(std::string_view text);

 private:
  bool is_repeat(std::string_view text);
  void say(std::string_view label, std::string_view text, std::string_view hint);

  std::mutex mutex_;
  Sink sink_;
  std::set<std::string, std::less<>> warned_;
  int verbosity_ = 0;
  bool warnings_suppressed_ = false;
};

}  // namespace tapvm::loader
