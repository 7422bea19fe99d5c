// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/base/json.hpp"

#include "loader/output/formats/buffered_format.hpp"
#include "loader/output/formats/formats.hpp"

namespace tapvm::loader {

namespace {

JsonObject object_of(const Print& print) {
  return JsonObject("print").text("text", print.text);
}

JsonObject object_of(const Record& record) {
  JsonObject fields;
  for (const Record::Field& field : record.fields) fields.value(field.name, field.value);
  if (record.list) fields.list(record.list->name, record.list->values);
  return JsonObject("record")
      .text("name", record.name)
      .object("fields", fields)
      .text("text", record.text);
}

JsonObject object_of(const GlobalValue::Statistics& statistics) {
  JsonObject object;
  object.number("count", statistics.count);
  if (statistics.count == 0) return object;
  return object.number("min", statistics.min)
      .number("max", statistics.max)
      .number("sum", statistics.sum)
      .number("avg", statistics.average);
}

JsonObject object_of(const GlobalValue& global) {
  JsonObject object(global.keys.empty() ? "scalar" : "array");
  object.text("name", global.name);
  if (!global.keys.empty()) object.list("keys", global.keys);
  if (global.statistics) {
    object.object("value", object_of(*global.statistics));
  } else {
    object.value("value", global.value);
  }
  return object.text("text", global.text);
}

JsonObject object_of(const Histogram& histogram) {
  std::vector<JsonObject> buckets;
  for (const Histogram::Bucket& bucket : histogram.buckets) {
    JsonObject& object = buckets.emplace_back();
    bucket.min ? object.number("min", *bucket.min) : object.null("min");
    bucket.max ? object.number("max", *bucket.max) : object.null("max");
    object.count("count", bucket.count);
  }
  JsonObject object("histogram");
  object.text("name", histogram.name);
  if (!histogram.keys.empty()) object.list("keys", histogram.keys);
  return object.text("scale", histogram.is_linear ? "linear" : "log")
      .objects("buckets", buckets)
      .text("text", histogram.text);
}

JsonObject object_of(const Stack& stack) {
  const std::vector<ScriptValue> frames(stack.frames.begin(), stack.frames.end());
  return JsonObject("stack")
      .list("frames", frames)
      .count("weight", stack.weight)
      .text("text", stack.text);
}

JsonObject object_of(const Timing& timing) {
  JsonObject object("timing");
  return timing.position.add_to(object.text("probe", timing.probe).text("from", timing.from))
      .count("hits", timing.hits)
      .count("min_ns", timing.min_ns)
      .count("avg_ns", timing.average_ns)
      .count("max_ns", timing.max_ns)
      .text("engine", timing.engine);
}

JsonObject object_of(const Check& check) {
  return JsonObject("check")
      .text("group", check.group)
      .text("name", check.name)
      .truth("ok", check.is_met)
      .truth("fatal", check.is_fatal)
      .text("detail", check.detail)
      .text("cure", check.cure);
}

class JsonFormat final : public BufferedFormat {
 public:
  using BufferedFormat::BufferedFormat;

  void take(const Event& event) override {
    JsonObject object = std::visit([](const auto& body) { return object_of(body); }, event.body);
    if (!event.host.empty()) object.text("host", event.host);
    write(object.line());
  }
};

}  // namespace

std::unique_ptr<EventSink> json_format(std::unique_ptr<Destination> destination) {
  return std::make_unique<JsonFormat>(std::move(destination));
}

}  // namespace tapvm::loader
