// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "loader/base/failure.hpp"
#include "loader/base/message.hpp"
#include "loader/base/terminal.hpp"

namespace tapvm::loader {

// Everything that the commands say on standard error. Any thread may speak, and any bytes may be
// given: they are made printable, or JSON, here.
class Messages {
 public:
  // Gets whole lines.
  using Sink = std::function<void(std::string_view)>;
  static void to_standard_error(std::string_view text);

  explicit Messages(Sink sink = to_standard_error) : sink_(std::move(sink)) {}

  // Gets each message in place of the sink, as a link to another process does. Null ends that.
  using Forward = std::function<void(const Message&)>;
  void forward_to(Forward forward);
  void redirect(Sink sink);
  void set_style(Style style) { style_ = style; }
  const Style& style() const { return style_; }
  void set_verbosity(int verbosity) { verbosity_ = verbosity; }
  int verbosity() const { return verbosity_; }
  void suppress_warnings() { warnings_suppressed_ = true; }
  bool suppresses_warnings() const { return warnings_suppressed_; }

  // Whatever -w says.
  void say(const Message& message);
  // doc/output.md lists the codes.
  void error(std::string_view text, std::string_view hint = {}, std::string_view code = "failed");
  void error(const Failure& failure) { error(failure.what(), failure.hint()); }
  // Said once, unless the verbosity is 2 or more.
  void warning(std::string_view text, std::string_view hint = {});
  // A warning that results are incomplete, which -w does not silence.
  void loss(std::string_view text, std::string_view hint = {});
  // The same for what was counted. doc/output.md lists the causes.
  void lost(std::string_view cause, std::uint64_t count, std::string_view text,
            std::string_view hint = {});
  void note(std::string_view text);
  // A note for -v.
  void detail(std::string_view text);
  // Whole lines that are in this style already.
  void pass_on(std::string_view lines);

  // Shows a line that the next message, or the next call, replaces. See Progress.
  void show_status(std::string_view text);
  // Writes to standard output, so that neither a message nor that line lands inside the bytes.
  void write_output(std::string_view bytes);

 private:
  bool is_repeat(std::string_view text);
  void erase_status();

  std::mutex mutex_;
  Sink sink_;
  Forward forward_;
  std::set<std::string, std::less<>> warned_;
  Style style_;
  bool status_shown_ = false;
  bool inside_line_ = false;  // Of output on the terminal, which a status would overwrite.
  int verbosity_ = 0;
  bool warnings_suppressed_ = false;
};

}  // namespace tapvm::loader
