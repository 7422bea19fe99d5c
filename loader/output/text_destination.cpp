// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "loader/base/files.hpp"
#include "loader/output/destination.hpp"
#include "loader/output/file_series.hpp"

namespace tapvm::loader {

namespace {

class StandardOutput final : public Destination {
 public:
  explicit StandardOutput(Messages* messages) : messages_(messages) {}

  void write(std::uint32_t, std::string_view text) override {
    messages_ != nullptr ? messages_->write_output(text) : write_standard_output(text);
  }

 private:
  Messages* messages_;
};

class OpenDescriptor final : public Destination {
 public:
  explicit OpenDescriptor(int number) : number_(number) {}

  void write(std::uint32_t, std::string_view text) override {
    write_all(number_, text, "the link");
  }

 private:
  int number_;
};

class TextFiles final : public Destination {
 public:
  explicit TextFiles(const OutputOptions& options) : files_(options) {}

  void write(std::uint32_t, std::string_view text) override {
    if (!files_.has_room_for(text.size())) files_.open_next();
    files_.write(text);
  }
  void switch_file() override { files_.open_next(); }
  void close() override { files_.close(); }

 private:
  FileSeries files_;
};

}  // namespace

void require_file_for_rotation(const OutputOptions& options) {
  if (options.rotation.bytes != 0 && options.path.empty()) {
    throw Failure("-S limits the size of output files, but there is none", "add -o FILE");
  }
}

void check_output_options(const OutputOptions& options) {
  if (is_of_stacks(options.format) && options.rotation.bytes != 0) {
    throw Failure("-S cannot divide folded stacks or a flame graph, which are written whole",
                  "leave out -S");
  }
  if (options.appends && options.path.empty()) {
    throw Failure("--append adds to an output file, but there is none", "add -o FILE");
  }
  if (options.appends && is_of_stacks(options.format)) {
    throw Failure("--append cannot add to folded stacks or a flame graph, which are written whole",
                  "leave out --append, and put the time in the name: -o cpu-%F-%T.svg");
  }
  if (options.format == Format::kFlameGraph && options.path.empty() &&
      ::isatty(STDOUT_FILENO) != 0) {
    throw Failure("a flame graph is a picture, and standard output is a terminal",
                  "add -o FILE.svg, and open that in a browser");
  }
}

std::unique_ptr<Destination> open_text_destination(const OutputOptions& options,
                                                   Messages* messages) {
  check_output_options(options);
  std::unique_ptr<Destination> destination;
  if (options.descriptor >= 0) {
    destination = std::make_unique<OpenDescriptor>(options.descriptor);
  } else if (options.path.empty()) {
    destination = std::make_unique<StandardOutput>(messages);
  } else {
    destination = std::make_unique<TextFiles>(options);
  }
  if (!is_of_stacks(options.format)) return destination;
  return open_stack_destination(options, std::move(destination), messages);
}

}  // namespace tapvm::loader
