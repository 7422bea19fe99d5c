// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Protocol buffers, and the fields of pprof's profile.proto.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/leb128.hpp"

namespace tapvm::loader {

namespace pprof {
namespace profile {
enum : unsigned {
  kSampleType = 1,
  kSample,
  kMapping,
  kLocation,
  kFunction,
  kString,
  kTime = 9,
  kDuration,
  kPeriodType,
  kPeriod
};
}
namespace value_type {
enum : unsigned { kType = 1, kUnit };
}
namespace sample {
enum : unsigned { kLocationId = 1, kValue, kLabel };
}
namespace label {
enum : unsigned { kKey = 1, kText };
}
namespace mapping {
enum : unsigned {
  kId = 1,
  kStart,
  kLimit,
  kOffset,
  kPath,
  kBuildId,
  kHasNames,
  kHasFiles,
  kHasLines,
  kHasInlined
};
}
namespace location {
enum : unsigned { kId = 1, kMappingId, kAddress, kLine };
}
namespace line {
enum : unsigned { kFunctionId = 1, kNumber };
}
namespace function {
enum : unsigned { kId = 1, kName, kSystemName, kFileName };
}
}  // namespace pprof

class Proto {
 public:
  Proto& number(unsigned field, std::uint64_t value) {
    base::append_leb128(bytes_, field << 3);
    base::append_leb128(bytes_, value);
    return *this;
  }

  Proto& bytes(unsigned field, std::string_view value) {
    base::append_leb128(bytes_, field << 3 | 2);
    base::append_leb128(bytes_, value.size());
    bytes_ += value;
    return *this;
  }

  Proto& message(unsigned field, const Proto& inner) { return bytes(field, inner.bytes_); }
  const std::string& str() const { return bytes_; }

 private:
  std::string bytes_;
};

// A message that has been taken apart. It points into the bytes.
class ProtoFields {
 public:
  // Throws if they are damaged.
  explicit ProtoFields(std::string_view bytes);

  // The first, or 0.
  std::uint64_t number(unsigned field) const;
  std::vector<std::uint64_t> numbers(unsigned field) const;
  // Of strings or messages.
  std::vector<std::string_view> all_bytes(unsigned field) const;

 private:
  struct Field {
    std::uint64_t tag;
    std::uint64_t number;
    std::string_view bytes;
  };

  std::vector<Field> fields_;
};

}  // namespace tapvm::loader
