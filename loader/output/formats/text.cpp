// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/output/formats/formats.hpp"

namespace tapvm::loader {

namespace {

// Text comes in large pieces already, so it needs no buffer.
class TextFormat final : public EventSink {
 public:
  explicit TextFormat(std::unique_ptr<Destination> destination)
      : destination_(std::move(destination)) {}

  bool wants_values() const override { return false; }
  void take(const Event& event) override { destination_->write(event.text()); }
  void switch_file() override { destination_->switch_file(); }
  void close() override { destination_->close(); }

 private:
  std::unique_ptr<Destination> destination_;
};

}  // namespace

std::unique_ptr<EventSink> text_format(std::unique_ptr<Destination> destination) {
  return std::make_unique<TextFormat>(std::move(destination));
}

}  // namespace tapvm::loader
