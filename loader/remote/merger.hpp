// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "loader/base/line_splitter.hpp"
#include "loader/base/messages.hpp"
#include "loader/events/sink.hpp"
#include "loader/output/files/options.hpp"
#include "loader/remote/options.hpp"

namespace tapvm::loader {

// Joins what the devices give, text a whole line at a time, and marks whose each part is.
class Merger {
 public:
  // The kinds of text that come from a device, each with lines of its own.
  enum Stream : std::uint8_t {
    kResult,  // Of -l, -p1 and their kin.
    kCommandOutput,
    kCommandErrors,
    kSshMessages,
    kRenderedMessages,
    kScriptText,  // With --format=text.
    kStreams
  };

  Merger(const RemoteOptions& options, const OutputOptions& output, Messages& messages);

  const std::string& address(std::size_t device) const { return options_.addresses[device]; }
  // Until this is first called, the file of -o is left as it is.
  void open();
  void add(std::size_t device, const Event& event);
  // Says what the format loses with a device that sends no events.
  void expect_rendered(std::size_t device);
  void add(std::size_t device, Stream stream, std::string_view text);
  void say(std::size_t device, Message message);
  void report(std::size_t device, const Failure& failure);
  // Writes the device's unfinished lines.
  void finish(std::size_t device);

  void flush();
  void switch_file();
  void close();
  // Whether output could not be written, which has been said.
  bool has_failed() const { return has_failed_; }

 private:
  class Inlet;

  bool is_marked() const;
  std::string prefix(std::size_t device, Stream stream) const;
  void take_prepared(std::size_t device, const Event& event);
  void take_line(std::size_t device, Stream stream, std::string_view line, std::string& text);
  void write(Stream stream, std::string_view text);
  template <typename Action>
  void attempt(const Action& action);

  const RemoteOptions& options_;
  const OutputOptions& output_;
  Messages& messages_;
  std::unique_ptr<EventSink> format_;
  std::vector<std::unique_ptr<EventSink>> inlets_;  // For each device.
  std::vector<LineSplitter> splitters_;             // For each stream of each device.
  bool has_failed_ = false;
};

}  // namespace tapvm::loader
