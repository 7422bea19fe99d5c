// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "loader/base/messages.hpp"

namespace tapvm::loader {

// -S: when to go on to the next file, and how many to keep. 0 means no bound.
struct Rotation {
  std::uint64_t bytes = 0;
  std::uint32_t files = 0;
};

// --format. doc/output.md specifies each.
enum class Format : std::uint8_t { kText, kJson, kFolded, kFlameGraph };

inline bool is_of_stacks(Format format) {
  return format == Format::kFolded || format == Format::kFlameGraph;
}

struct OutputOptions {
  std::string path;  // -o, a strftime pattern. Empty for standard output.
  Rotation rotation;
  Format format = Format::kText;
  int descriptor = -1;  // If given, stands for standard output, which other programs then keep.
  bool appends = false;

  // Whether other programs' text on standard output would spoil the format.
  bool needs_standard_output_alone() const { return format != Format::kText && path.empty(); }
};

// Throws if the options contradict each other.
void check_output_options(const OutputOptions& options);
// Throws for -S without -o, which only bulk mode allows: it names its own files.
void require_file_for_rotation(const OutputOptions& options);

struct GlobalValue;
struct Histogram;

// Where a script's text goes. One thread uses it at a time, and any call may throw.
class Destination {
 public:
  virtual ~Destination() = default;

  // Whether write() needs to be told the true CPU.
  virtual bool separates_cpus() const { return false; }
  virtual void write(std::uint32_t cpu, std::string_view text) = 0;
  // Whether histograms and the display of globals are to come by the next two, not by write().
  virtual bool wants_structure() const { return false; }
  virtual void write_histogram(const Histogram&, std::string_view text) { write(0, text); }
  virtual void write_global(const GlobalValue&, std::string_view text) { write(0, text); }
  // What only JSON shows.
  virtual void write_object(const JsonObject&) {}
  // There is nothing more for now.
  virtual void flush() {}
  // SIGUSR2: go on to the next file, if there are files.
  virtual void switch_file() {}
  virtual void close() {}
};

// Standard output, or the files of -o. For JSON it must be given whole lines of that. For the
// formats of stacks it takes folded lines, and writes when it is closed.
// Without `messages`, what it has to say goes plainly to standard error.
std::unique_ptr<Destination> open_text_destination(const OutputOptions& options,
                                                   Messages* messages = nullptr);
// The layer by which that serves the formats of stacks.
std::unique_ptr<Destination> open_stack_destination(const OutputOptions& options,
                                                    std::unique_ptr<Destination> inner,
                                                    Messages* messages);
// Takes what a script prints. For JSON it hands `destination` whole lines of that, and otherwise it
// is `destination`.
std::unique_ptr<Destination> encoded_as(Format format, std::unique_ptr<Destination> destination);
// A bulk file for each CPU: `cpus` of them at once, and others when they print.
std::unique_ptr<Destination> open_bulk_destination(const OutputOptions& options, std::uint32_t cpus,
                                                   bool detached);

}  // namespace tapvm::loader
