// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// What output was before it became text, for the formats that keep it.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "bytecode/format/image.h"
#include "loader/base/json.hpp"
#include "loader/program/program.hpp"

namespace tapvm::loader {

struct Histogram {
  struct Bucket {
    std::optional<std::int64_t> min;  // Inclusive. Nothing for an open end.
    std::optional<std::int64_t> max;
    std::uint64_t count;
  };

  std::string_view name;
  bool is_linear;
  std::vector<Bucket> buckets;  // Those that are not empty, in rising order.
};

// A scalar, or one element of an array, from the display of unread globals.
struct GlobalValue {
  struct Statistics {
    std::int64_t count, min, max, sum, average;
  };

  std::string_view name;
  std::vector<JsonValue> keys;
  JsonValue value;  // For an aggregate, its sum.
  std::optional<Statistics> statistics;
};

// Reads the items of a verified program. Each must have been rendered, which checks its layout,
// and what is read points into it.
class ItemReader {
 public:
  explicit ItemReader(const Program& program);

  static bool is_histogram(const tvm_item& item);
  bool is_global(const tvm_item& item) const;
  Histogram histogram(std::span<const std::byte> item) const;
  GlobalValue global(std::span<const std::byte> item) const;

 private:
  const Program& program_;
  std::vector<bool> displays_;  // For each string: whether it is a format that shows a global.
};

}  // namespace tapvm::loader
