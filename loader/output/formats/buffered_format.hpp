// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "loader/events/sink.hpp"
#include "loader/output/files/destination.hpp"

namespace tapvm::loader {

// What formats share: small pieces are gathered into large writes, and none is divided.
class BufferedFormat : public EventSink {
 public:
  explicit BufferedFormat(std::unique_ptr<Destination> destination)
      : destination_(std::move(destination)) {}

  void flush() override {
    if (!unsent_.empty()) destination_->write(unsent_);
    unsent_.clear();
  }

  void switch_file() override {
    flush();
    destination_->switch_file();
  }

  void close() override {
    flush();
    destination_->close();
  }

 protected:
  bool has_files() const { return destination_->has_files(); }

  void write(std::string_view piece) {
    constexpr std::size_t kWriteSize = std::size_t{64} << 10;
    unsent_ += piece;
    if (unsent_.size() >= kWriteSize) flush();
  }

 private:
  std::unique_ptr<Destination> destination_;
  std::string unsent_;
};

}  // namespace tapvm::loader
