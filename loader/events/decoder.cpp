// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/events/decoder.hpp"

#include <algorithm>
#include <cstdlib>

namespace tapvm::loader {

namespace {

constexpr int kLogZeroBucket = 64;

// A log bucket holds the numbers of one sign whose magnitudes have the same count of bits.
Histogram::Bucket log_bucket(u32 bucket, u64 count) {
  const int distance = static_cast<int>(bucket) - kLogZeroBucket;
  if (distance == 0) return {0, 0, count};
  const u64 least = u64{1} << (std::abs(distance) - 1);
  const u64 most = std::min(least + (least - 1), u64{1} << 63);
  if (distance > 0) return {static_cast<s64>(least), static_cast<s64>(most), count};
  return {static_cast<s64>(0 - most), static_cast<s64>(0 - least), count};
}

// The first and the last are for samples out of range.
Histogram::Bucket linear_bucket(const tvm_global& global, u32 bucket, u64 count) {
  const auto low = static_cast<u64>(global.low);
  if (bucket == 0) return {std::nullopt, static_cast<s64>(low - 1), count};
  const auto min = static_cast<s64>(low + (bucket - 1) * static_cast<u64>(global.step));
  if (bucket + 1 == tvm_histogram_buckets(&global)) return {min, std::nullopt, count};
  return {min, std::min(min, INT64_MAX - (global.step - 1)) + (global.step - 1), count};
}

ScriptValue argument_of(const Meaning& meaning, const tvm_values& values, std::size_t place) {
  if (!meaning.is_text[place]) return *static_cast<const std::int64_t*>(values.arguments[place]);
  const tvm_bytes text = tvm_value_text(values.arguments[place]);
  return std::string_view(text.data, text.size);
}

Record record_of(const Meaning& meaning, const tvm_values& values, std::string_view text) {
  Record record{meaning.name, {}, text};
  record.fields.reserve(meaning.fields.size());
  for (const Meaning::Field& field : meaning.fields) {
    record.fields.push_back({field.name, argument_of(meaning, values, field.argument)});
  }
  return record;
}

GlobalValue global_of(const Meaning& meaning, const tvm_values& values, std::string_view text) {
  GlobalValue global{meaning.name, {}, {}, {}, text};
  const std::size_t count = meaning.is_text.size();
  const std::size_t keys = count - std::min(count, meaning.kind == TVM_MEANS_GLOBAL ? 1 : kFigures);
  for (std::size_t key = 0; key < keys; ++key) {
    global.keys.push_back(argument_of(meaning, values, key));
  }
  if (meaning.kind == TVM_MEANS_GLOBAL) {
    global.value = argument_of(meaning, values, keys);
    return global;
  }
  const auto figure = [&](std::size_t place) {
    return count == 0 ? 0 : std::get<std::int64_t>(argument_of(meaning, values, keys + place));
  };
  global.statistics = {figure(0), figure(1), figure(2), figure(3), figure(4)};
  global.value = figure(3);
  return global;
}

}  // namespace

void Decoder::decode(const tvm_values& values, std::string_view text, EventSink& sink) {
  if (values.counts != nullptr) {
    abandon_parts(sink);
    return sink.take({histogram(values, text)});
  }
  const Meaning& meaning = meanings_.by_format().at(values.index);
  const bool goes_on = meaning.kind == TVM_MEANS_RECORD_END ||
                       meaning.kind == TVM_MEANS_STACK_END ||
                       (meaning.kind == TVM_MEANS_PART && !meaning.fields.empty());
  if (!goes_on) abandon_parts(sink);
  Record record = record_of(meaning, values, text);
  switch (meaning.kind) {
    case TVM_MEANS_GLOBAL:
    case TVM_MEANS_AGGREGATE:
      return sink.take({global_of(meaning, values, text)});
    case TVM_MEANS_HISTOGRAM_KEYS:
      keys_.clear();
      return keep(record, keys_);
    case TVM_MEANS_PART:
      if (!goes_on) parts_.list_name = meaning.name;
      parts_.text += text;
      return keep(record, parts_.list);
    case TVM_MEANS_STACK_END:
      return end_stack(record, sink);
    case TVM_MEANS_RECORD_END: {
      Parts whole = std::exchange(parts_, {});
      record.text = whole.text.append(text);
      record.list = {whole.list_name, values_of(whole.list)};
      return sink.take({std::move(record)});
    }
    default:
      return sink.take({std::move(record)});
  }
}

void Decoder::keep(const Record& record, Kept& kept) {
  for (const Record::Field& field : record.fields) {
    if (const auto* text = std::get_if<std::string_view>(&field.value)) {
      kept.emplace_back(std::string(*text));
    } else {
      kept.emplace_back(std::get<std::int64_t>(field.value));
    }
  }
}

std::vector<ScriptValue> Decoder::values_of(const Kept& kept) {
  std::vector<ScriptValue> values;
  for (const auto& each : kept) {
    values.push_back(std::visit([](const auto& value) { return ScriptValue(value); }, each));
  }
  return values;
}

Histogram Decoder::histogram(const tvm_values& values, std::string_view text) const {
  const tvm_global& global = program_.image().globals[values.index];
  Histogram result{
      program_.text(global.name), {}, global.histogram == TVM_HISTOGRAM_LINEAR, {}, text};
  // Each histogram of an array comes straight after its own keys.
  if (global.key_count == keys_.size()) result.keys = values_of(keys_);
  for (u32 bucket = 0; bucket < tvm_histogram_buckets(&global); ++bucket) {
    const u64 count = values.counts[bucket];
    if (count == 0) continue;
    result.buckets.push_back(result.is_linear ? linear_bucket(global, bucket, count)
                                              : log_bucket(bucket, count));
  }
  return result;
}

void Decoder::end_stack(const Record& end, EventSink& sink) {
  parts_.text += end.text;
  const auto weight = std::get<std::int64_t>(end.fields[0].value);
  if (weight < 0) return abandon_parts(sink);
  const Parts whole = std::exchange(parts_, {});
  Stack stack{{}, static_cast<u64>(weight), whole.text};
  for (const auto& frame : whole.list) {
    if (const auto* name = std::get_if<std::string>(&frame)) stack.frames.emplace_back(*name);
  }
  sink.take({std::move(stack)});
}

void Decoder::abandon_parts(EventSink& sink) {
  const Parts cut = std::exchange(parts_, {});
  if (!cut.text.empty()) sink.take({Print{cut.text, Print::Role::kPlain}});
}

}  // namespace tapvm::loader
