// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <vector>

#include "compiler/target/architectures/architecture.hpp"
#include "compiler/target/model/type.hpp"

namespace tapvm::target {

/// A number or a pointer inside a value.
struct Scalar {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  bool is_float = false;
  bool is_pointer = false;
};

/// What a calling convention needs to know about a type.
struct Shape {
  /// No convention spreads more than this over registers.
  static constexpr std::uint64_t kLargestListed = 256;

  std::uint64_t size = 0;
  std::uint64_t alignment = 1;
  bool is_aggregate = false;
  bool is_plain = true;  ///< Complete, unpacked and regular: the ordinary rules hold.
  bool is_pinned = false;
  bool has_union = false;
  bool has_long_array = false;    ///< Of more than one element.
  std::vector<Scalar> scalars{};  ///< In the order of declaration; none if it is larger than that.
};

[[nodiscard]] Shape shape_of(const Architecture& architecture, Type type);

}  // namespace tapvm::target
