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
};

// Where a script's text goes. One thread uses it at a time, and any call may throw.
class Destination {
 public:
  virtual ~Destination() = default;

  // Whether write() needs to be told the true CPU.
  virtual bool separates_cpus() const { return false; }
  virtual void write(std::uint32_t cpu, std::string_view text) = 0;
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
// A bulk file for each CPU: `cpus` of them at once, and others when they print.
std::unique_ptr<Destination> open_bulk_destination(const OutputOptions& options, std::uint32_t cpus,
                                                   bool detached);

}  // namespace tapvm::loader
