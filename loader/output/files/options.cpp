// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/output/files/options.hpp"

#include <unistd.h>

#include "loader/base/failure.hpp"

namespace tapvm::loader {

std::string document_name(Format format) {
  if (format == Format::kPprof) return "a pprof profile";
  return format == Format::kTimeline ? "a timeline" : "folded stacks or a flame graph";
}

void require_file_for_rotation(const OutputOptions& options) {
  if (options.rotation.bytes != 0 && options.path.empty()) {
    throw Failure("-S limits the size of output files, but there is none", "add -o FILE");
  }
}

void check_output_options(const OutputOptions& options) {
  if (is_one_document(options.format) && options.rotation.bytes != 0) {
    throw Failure("-S cannot divide " + document_name(options.format) + ", which must stay whole",
                  "leave out -S");
  }
  if (options.appends && options.path.empty()) {
    throw Failure("--append adds to an output file, but there is none", "add -o FILE");
  }
  if (options.appends && is_one_document(options.format)) {
    throw Failure(
        "--append cannot add to " + document_name(options.format) + ", which must stay whole",
        "leave out --append, and put the time in the name: -o cpu-%F-%T.svg");
  }
  if (options.format == Format::kFlameGraph && options.path.empty() &&
      ::isatty(STDOUT_FILENO) != 0) {
    throw Failure("a flame graph is a picture, and standard output is a terminal",
                  "add -o FILE.svg, and open that in a browser");
  }
  if (options.format == Format::kPprof && options.path.empty() && ::isatty(STDOUT_FILENO) != 0) {
    throw Failure("a pprof profile is not text, and standard output is a terminal",
                  "add -o FILE.pb.gz, and open that with `go tool pprof`");
  }
}

}  // namespace tapvm::loader
