// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/output/files/destination.hpp"

#include "loader/output/files/file_series.hpp"

namespace tapvm::loader {

namespace {

class StandardOutput final : public Destination {
 public:
  explicit StandardOutput(Messages& messages) : messages_(messages) {}

  void write(std::string_view bytes) override { messages_.write_output(bytes); }

 private:
  Messages& messages_;
};

class OpenDescriptor final : public Destination {
 public:
  explicit OpenDescriptor(int number) : number_(number) {}

  void write(std::string_view bytes) override { write_all(number_, bytes, "the link"); }

 private:
  int number_;
};

class Files final : public Destination {
 public:
  explicit Files(const OutputOptions& options) : files_(options) {}

  void write(std::string_view bytes) override {
    if (!files_.has_room_for(bytes.size())) files_.open_next();
    files_.write(bytes);
  }
  bool has_files() const override { return true; }
  void switch_file() override { files_.open_next(); }
  void close() override { files_.close(); }

 private:
  FileSeries files_;
};

}  // namespace

std::unique_ptr<Destination> open_destination(const OutputOptions& options, Messages& messages) {
  if (options.descriptor >= 0) return std::make_unique<OpenDescriptor>(options.descriptor);
  if (options.path.empty()) return std::make_unique<StandardOutput>(messages);
  return std::make_unique<Files>(options);
}

}  // namespace tapvm::loader
