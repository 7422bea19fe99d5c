// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/output/structure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "bytecode/runtime/format.h"

namespace tapvm::loader {

namespace {

constexpr std::size_t kWord = 8;
constexpr int kLogZeroBucket = 64;
constexpr std::size_t kLongestToken = 64;  // The compiler cuts a longer one.
constexpr std::size_t kStatistics = 5;

template <typename Value>
Value value_at(std::span<const std::byte> bytes, std::size_t offset) {
  Value value;
  std::memcpy(&value, &bytes[offset], sizeof value);
  return value;
}

u32 kind_of(const tvm_item& item) {
  return item.tag & ((1U << TVM_ITEM_KIND_BITS) - 1);
}

u32 index_of(const tvm_item& item) {
  return item.tag >> TVM_ITEM_KIND_BITS;
}

std::string_view name_in(std::string_view format) {
  return format.substr(0, format.find_first_of("[= "));
}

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

std::vector<JsonValue> arguments_of(std::string_view format, std::span<const std::byte> item) {
  std::vector<JsonValue> values;
  std::size_t offset = sizeof(tvm_item);
  const char* end = format.data() + format.size();
  for (const char* at = format.data(); at < end;) {
    tvm_piece piece{};
    tvm_format_next(&at, end, &piece);
    if (piece.conversion == 'd') {
      values.emplace_back(value_at<std::int64_t>(item, offset));
      offset += kWord;
    } else if (piece.conversion == 's') {
      const auto size = value_at<u32>(item, offset);
      values.emplace_back(
          std::string_view(reinterpret_cast<const char*>(&item[offset + kWord]), size));
      offset += (size / kWord + 2) * kWord;
    }
  }
  return values;
}

// The whole shape is checked, since a file may have been made by anyone.
bool has_shape_of_display(std::string_view format) {
  const auto take = [&](std::string_view start) {
    const bool found = format.starts_with(start);
    if (found) format.remove_prefix(start.size());
    return found;
  };
  const auto take_value = [&] { return take("%d") || take("\"%s\""); };
  const std::string_view name = name_in(format);
  if (!take(name) || name.find('%') != std::string_view::npos) return false;
  if (take("[")) {
    do {
      if (!take_value()) return false;
    } while (take(","));
    if (!take("]")) return false;
  } else if (format == " @count=0x0\n") {
    return true;
  }
  return format == " @count=%d @min=%d @max=%d @sum=%d @avg=%d\n" ||
         (take("=") && take_value() && format == "\n");
}

}  // namespace

// The compiler locates the print that displays a global at its declaration, where a script's own
// print is located at the word `printf`. So old files need no mark. A format that both use is taken
// for the script's.
ItemReader::ItemReader(const Program& program)
    : program_(program), displays_(program.image().string_count) {
  const tvm_image& image = program.image();
  std::vector<u32> own_formats;
  for (u32 at = 0; at < image.instruction_count; ++at) {
    if (image.instructions[at].opcode != TVM_PRINT) continue;
    const auto index = static_cast<u32>(tvm_operands(&image, &image.instructions[at])->value);
    const std::string_view format = program.text(index);
    const auto place = has_shape_of_display(format) ? program.place_of(at) : std::nullopt;
    const std::string_view name = name_in(format).substr(0, kLongestToken);
    if (place && place->token == fmt::format("identifier '{}'", name)) {
      displays_[index] = true;
    } else {
      own_formats.push_back(index);
    }
  }
  for (const u32 index : own_formats) displays_[index] = false;
}

bool ItemReader::is_histogram(const tvm_item& item) {
  return kind_of(item) == TVM_ITEM_HISTOGRAM;
}

bool ItemReader::is_global(const tvm_item& item) const {
  return kind_of(item) == TVM_ITEM_PRINT && index_of(item) < displays_.size() &&
         displays_[index_of(item)];
}

Histogram ItemReader::histogram(std::span<const std::byte> item) const {
  const tvm_global& global = program_.image().globals[index_of(value_at<tvm_item>(item, 0))];
  Histogram result{program_.text(global.name), global.histogram == TVM_HISTOGRAM_LINEAR, {}};
  for (u32 bucket = 0; bucket < tvm_histogram_buckets(&global); ++bucket) {
    const auto count = value_at<u64>(item, sizeof(tvm_item) + bucket * kWord);
    if (count == 0) continue;
    result.buckets.push_back(result.is_linear ? linear_bucket(global, bucket, count)
                                              : log_bucket(bucket, count));
  }
  return result;
}

GlobalValue ItemReader::global(std::span<const std::byte> item) const {
  const std::string_view format = program_.text(index_of(value_at<tvm_item>(item, 0)));
  GlobalValue result{name_in(format), arguments_of(format, item), {}, {}};
  std::vector<JsonValue>& values = result.keys;
  if (format.find(" @count=") == std::string_view::npos) {
    result.value = values.back();
    values.pop_back();
    return result;
  }
  if (values.empty()) values.resize(kStatistics);
  const std::size_t first = values.size() - kStatistics;
  const auto number = [&](std::size_t at) { return std::get<std::int64_t>(values[first + at]); };
  result.statistics = {number(0), number(1), number(2), number(3), number(4)};
  result.value = number(3);
  values.resize(first);
  return result;
}

}  // namespace tapvm::loader
