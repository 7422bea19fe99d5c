// SPDX-License-Identifier: GPL-2.0-or-later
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

std::unique_ptr<Destination> open_text_destination(const OutputOptions& options,
                                                   Messages* messages) {
  if (options.path.empty()) return std::make_unique<StandardOutput>(messages);
  return std::make_unique<TextFiles>(options);
}

}  // namespace tapvm::loader
