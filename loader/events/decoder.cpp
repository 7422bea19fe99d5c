// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/events/decoder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "loader/events/frame_names.hpp"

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

std::string_view text_in(const Record::Field& field) {
  return std::get<std::string_view>(field.value);
}

// An argument as an item holds a text: see bytecode/format/abi.h.
std::vector<u64> item_text(std::string_view text) {
  std::vector<u64> words(text.size() / sizeof(u64) + 2);
  const auto size = static_cast<u32>(text.size());
  std::memcpy(words.data(), &size, sizeof size);
  std::memcpy(&words[1], text.data(), size);
  return words;
}

// Keeps the text of an event that has only that.
struct TextKeeper final : EventSink {
  bool wants_values() const override { return false; }
  void take(const Event& event) override { text = event.text(); }

  std::string text;
};

}  // namespace

bool Decoder::is_only_text(const tvm_values& values) const {
  return values.counts == nullptr &&
         meanings_.by_format().at(values.index).kind == TVM_MEANS_USER_FRAMES;
}

std::string Decoder::text_of(const tvm_values& values) {
  const Meaning& meaning = meanings_.by_format().at(values.index);
  if (meaning.kind == TVM_MEANS_USER_FRAMES) {
    using enum StackNames::Layout;
    return names_.user_text(text_in(record_of(meaning, values, {}).fields[0]),
                            meaning.name == TVM_LAYOUT_BRIEF    ? kBrief
                            : meaning.name == TVM_LAYOUT_STORED ? kStored
                                                                : kFull);
  }
  TextKeeper keeper;
  decode(values, keeper);
  return std::move(keeper.text);
}

void Decoder::decode(const tvm_values& values, EventSink& sink) {
  if (values.counts != nullptr) {
    abandon_parts(sink);
    return sink.take({histogram(values, draw_(values))});
  }
  const Meaning& meaning = meanings_.by_format().at(values.index);
  const bool goes_on = meaning.kind == TVM_MEANS_RECORD_END ||
                       (meaning.kind == TVM_MEANS_PART && !meaning.fields.empty());
  if (!goes_on) abandon_parts(sink);
  if (meaning.is_of_global()) return give_global(meaning, values, sink);
  const std::string text = draw_(values);
  Record record = record_of(meaning, values, text);
  switch (meaning.kind) {
    case TVM_MEANS_HISTOGRAM_KEYS:
      keys_.clear();
      return keep(record, keys_);
    case TVM_MEANS_PART:
      if (!goes_on) parts_.list_name = meaning.name;
      parts_.text += text;
      return keep(record, parts_.list);
    case TVM_MEANS_STACK:
      return give_stack(record, sink);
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

void Decoder::give_global(const Meaning& meaning, const tvm_values& values, EventSink& sink) {
  std::vector<const void*> arguments(values.arguments, values.arguments + meaning.is_text.size());
  std::vector<std::vector<u64>> named;
  std::vector<Stack> stacks(meaning.fields.empty() ? 0 : arguments.size());
  for (const Meaning::Field& field : meaning.fields) {
    const auto stack = std::get<std::string_view>(argument_of(meaning, values, field.argument));
    const bool is_user = field.name == TVM_FIELD_USER_STACK;
    named.push_back(item_text(is_user ? names_.user_text(stack, StackNames::Layout::kWords)
                                      : names_.kernel_words(stack)));
    arguments[field.argument] = named.back().data();
    if (!sink.wants_values()) continue;
    is_user ? names_.add_user_frames(stack, stacks[field.argument])
            : names_.add_kernel_frames(stack, stacks[field.argument]);
  }
  const tvm_values shown{values.index, arguments.data(), nullptr};
  const std::string text = draw_(shown);
  GlobalValue global = global_of(meaning, shown, text);
  if (!stacks.empty()) stacks.resize(global.keys.size());
  global.key_stacks = std::move(stacks);
  sink.take({std::move(global)});
}

void Decoder::give_stack(const Record& parts, EventSink& sink) {
  const auto weight = std::get<std::int64_t>(parts.fields[3].value);
  Stack stack{{""}, static_cast<u64>(weight), {}, {{}}, true};
  names_.add_user_frames(text_in(parts.fields[1]), stack);
  names_.add_kernel_frames(text_in(parts.fields[2]), stack);
  std::string name = frame_named(text_in(parts.fields[0]));
  if (stack.frames.size() == 1) name = readable_as_stack(std::move(name));
  stack.frames.front() = name;
  const std::string text = fmt::format("{} {}\n", fmt::join(stack.frames, ";"), weight);
  stack.text = text;
  weight < 0 ? sink.take({Print{text, Print::Role::kPlain}}) : sink.take({std::move(stack)});
}

void Decoder::abandon_parts(EventSink& sink) {
  const Parts cut = std::exchange(parts_, {});
  if (!cut.text.empty()) sink.take({Print{cut.text, Print::Role::kPlain}});
}

}  // namespace tapvm::loader
