// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>

namespace tapvm::loader {

// -S: when to go on to the next file, and how many to keep. 0 means no bound.
struct Rotation {
  std::uint64_t bytes = 0;
  std::uint32_t files = 0;
};

// --format. doc/output.md specifies each.
enum class Format : std::uint8_t { kText, kJson, kFolded, kFlameGraph, kPprof, kTimeline };

inline bool is_of_stacks(Format format) {
  return format == Format::kFolded || format == Format::kFlameGraph || format == Format::kPprof;
}

// Whether a file of it is of use only when it is whole.
inline bool is_one_document(Format format) {
  return is_of_stacks(format) || format == Format::kTimeline;
}

// Of such a format, for messages.
std::string document_name(Format format);

struct OutputOptions {
  std::string path;  // -o, a strftime pattern. Empty for standard output.
  Rotation rotation;
  Format format = Format::kText;
  int descriptor = -1;  // If given, stands for standard output, which other programs then keep.
  bool appends = false;
  bool sends_events = false;  // Another process is to write the format, and gets events for it.

  // Whether other programs' text on standard output would spoil the format.
  bool needs_standard_output_alone() const { return format != Format::kText && path.empty(); }
};

// Throws if the options contradict each other.
void check_output_options(const OutputOptions& options);
// Throws for -S without -o, which only bulk mode allows: it names its own files.
void require_file_for_rotation(const OutputOptions& options);

}  // namespace tapvm::loader
