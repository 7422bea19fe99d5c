// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "loader/base/messages.hpp"
#include "loader/output/destination.hpp"
#include "loader/output/line_splitter.hpp"
#include "loader/remote/options.hpp"

namespace tapvm::loader {

// Joins what the devices print, a whole line at a time, and marks whose each line is.
class Merger {
 public:
  enum Stream : std::uint8_t {
    kOutput,
    kCommandOutput,
    kMessages,
    kCommandErrors,
    kSshMessages,
    kStreams
  };

  Merger(const RemoteOptions& options, const OutputOptions& output, Messages& messages);

  const std::string& address(std::size_t device) const { return options_.addresses[device]; }
  // Until now, the file of -o is left as it is.
  void open();
  void add(std::size_t device, Stream stream, std::string_view text);
  void report(std::size_t device, const Failure& failure);
  // Writes the device's unfinished lines.
  void finish(std::size_t device);

  void flush();
  void switch_file();
  void close();
  // Whether output could not be written, which has been said.
  bool has_failed() const { return has_failed_; }

 private:
  bool passes_unchanged(Stream stream) const;
  std::string marked(std::size_t device, Stream stream, std::string_view line) const;
  void take_line(std::size_t device, Stream stream, std::string_view line, std::string& text);
  void write(Stream stream, std::string_view text);
  template <typename Action>
  void attempt(const Action& action);

  const RemoteOptions& options_;
  const OutputOptions& output_;
  Messages& messages_;
  std::unique_ptr<Destination> destination_;
  std::vector<LineSplitter> splitters_;  // For each stream of each device.
  bool has_failed_ = false;
};

}  // namespace tapvm::loader
