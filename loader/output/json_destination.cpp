// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/output/destination.hpp"
#include "loader/output/line_splitter.hpp"
#include "loader/output/structure.hpp"

namespace tapvm::loader {

namespace {

constexpr std::size_t kLongestPrint = std::size_t{64} << 10;
constexpr std::size_t kJsonWriteSize = std::size_t{64} << 10;

std::string bound_json(std::optional<std::int64_t> bound) {
  return bound ? std::to_string(*bound) : "null";
}

std::string buckets_json(const Histogram& histogram) {
  std::string list = "[";
  for (const Histogram::Bucket& bucket : histogram.buckets) {
    if (list.size() > 1) list += ',';
    list += JsonObject()
                .raw("min", bound_json(bucket.min))
                .raw("max", bound_json(bucket.max))
                .count("count", bucket.count)
                .str();
  }
  return list + ']';
}

std::string statistics_json(const GlobalValue::Statistics& statistics) {
  JsonObject object;
  object.number("count", statistics.count);
  if (statistics.count == 0) return object.str();
  return object.number("min", statistics.min)
      .number("max", statistics.max)
      .number("sum", statistics.sum)
      .number("avg", statistics.average)
      .str();
}

class JsonLines final : public Destination {
 public:
  explicit JsonLines(std::unique_ptr<Destination> inner) : inner_(std::move(inner)) {}

  bool wants_structure() const override { return true; }

  void write(std::uint32_t, std::string_view text) override {
    lines_.add(text, [this](std::string_view line) { add_print(line); });
  }

  void write_histogram(const Histogram& histogram, std::string_view text) override {
    write_object(JsonObject("histogram")
                     .text("name", histogram.name)
                     .text("scale", histogram.is_linear ? "linear" : "log")
                     .raw("buckets", buckets_json(histogram))
                     .text("text", text));
  }

  void write_global(const GlobalValue& global, std::string_view text) override {
    JsonObject object(global.keys.empty() ? "scalar" : "array");
    object.text("name", global.name);
    if (!global.keys.empty()) object.list("keys", global.keys);
    if (global.statistics) {
      object.raw("value", statistics_json(*global.statistics));
    } else {
      object.value("value", global.value);
    }
    write_object(object.text("text", text));
  }

  void write_object(const JsonObject& object) override {
    end_line();
    add(object);
  }

  void flush() override {
    send();
    inner_->flush();
  }

  void switch_file() override {
    send();
    inner_->switch_file();
  }

  void close() override {
    end_line();
    send();
    inner_->close();
  }

 private:
  void add_print(std::string_view line) { add(JsonObject("print").text("text", line)); }

  void end_line() {
    lines_.finish([this](std::string_view line) { add_print(line); });
  }

  void add(const JsonObject& object) {
    unsent_ += object.line();
    if (unsent_.size() >= kJsonWriteSize) send();
  }

  void send() {
    if (!unsent_.empty()) inner_->write(0, unsent_);
    unsent_.clear();
  }

  std::unique_ptr<Destination> inner_;
  LineSplitter lines_{kLongestPrint};
  std::string unsent_;  // Whole lines.
};

}  // namespace

std::unique_ptr<Destination> encoded_as(Format format, std::unique_ptr<Destination> destination) {
  if (format != Format::kJson) return destination;
  return std::make_unique<JsonLines>(std::move(destination));
}

}  // namespace tapvm::loader
