// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/events/wire.hpp"

#include "loader/output/formats/buffered_format.hpp"
#include "loader/output/formats/formats.hpp"

namespace tapvm::loader {

namespace {

class WireFormat final : public BufferedFormat {
 public:
  WireFormat(std::unique_ptr<Destination> destination, bool wants_values)
      : BufferedFormat(std::move(destination)), wants_values_(wants_values) {}

  bool wants_values() const override { return wants_values_; }

  void take(const Event& event) override {
    std::string frame;
    append_event(frame, event);
    write(frame);
    // A warning that follows text must not overtake it.
    if (!wants_values_) flush();
  }

 private:
  bool wants_values_;
};

}  // namespace

std::unique_ptr<EventSink> wire_format(std::unique_ptr<Destination> destination,
                                       bool wants_values) {
  return std::make_unique<WireFormat>(std::move(destination), wants_values);
}

}  // namespace tapvm::loader
