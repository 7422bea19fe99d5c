// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/model/convention.hpp"

#include <algorithm>

#include "compiler/target/type_walk.hpp"

namespace tapvm::target {
namespace {

/// What the convention needs to know about a type.
struct Shape {
  std::uint64_t size = 0;
  std::uint64_t alignment = 1;
  bool is_aggregate = false;
  bool is_plain = true;  ///< Complete, unpacked and free of floating point: the rules here hold.
  bool is_pinned = false;
};

Shape shape_of(const Architecture& architecture, Type type, bool soft_float, TypeWalk& walk,
               unsigned depth) {
  walk.visit(depth);
  const TypeInfo& info = type.resolved().info();
  Shape shape{.size = type.size()};
  if (info.kind == TypeKind::Array) {
    const Shape element = shape_of(architecture, info.target, soft_float, walk, depth + 1);
    shape.is_pinned = element.is_pinned;
    shape.alignment = element.alignment;
    shape.is_plain = element.is_plain;
  } else if (info.kind == TypeKind::Struct || info.kind == TypeKind::Union) {
    shape.is_aggregate = true;
    // C++ gives an empty class a byte, which some conventions pass and some do not.
    shape.is_plain = !info.is_declaration && (shape.size == 0 || !info.members.empty());
    shape.is_pinned = info.is_pinned;
    for (const Member& member : info.members) {
      const Shape inner = shape_of(architecture, member.type, soft_float, walk, depth + 1);
      shape.is_pinned = shape.is_pinned || inner.is_pinned;
      const bool is_aligned =
          member.bit_size != 0 || member.bit_offset % (8 * inner.alignment) == 0;
      shape.alignment = std::max(shape.alignment, inner.alignment);
      shape.is_plain = shape.is_plain && inner.is_plain && is_aligned;
    }
    shape.is_plain = shape.is_plain && shape.size % shape.alignment == 0;
  } else {
    shape.alignment =
        std::clamp<std::uint64_t>(shape.size, 1, architecture.convention.largest_alignment);
    shape.is_plain = shape.size != 0 && info.kind != TypeKind::Unsupported &&
                     (info.kind != TypeKind::Float || (soft_float && shape.size <= 8));
  }
  return shape;
}

Shape shape_of(const Architecture& architecture, Type type, bool soft_float) {
  TypeWalk walk;
  return shape_of(architecture, type, soft_float, walk, 0);
}

bool is_returned_in_memory(const Architecture& architecture, const Shape& shape) {
  return shape.is_pinned ||
         (shape.is_aggregate && shape.size > architecture.convention.largest_result);
}

std::uint64_t round_up(std::uint64_t value, std::uint64_t unit) {
  return (value + unit - 1) / unit * unit;
}

Location in_registers(std::span<const unsigned> registers, std::uint64_t size, unsigned word) {
  if (size <= word) return Location::value(Expression::reg(registers.front()));
  Location location;
  for (std::size_t i = 0; i < registers.size() && i * word < size; ++i) {
    location.pieces.push_back({Piece::Kind::Value, Expression::reg(registers[i]),
                               std::min<std::uint64_t>(word, size - i * word)});
  }
  return location;
}

/// Hands out registers and stack slots to one argument after another.
class Allocator {
 public:
  explicit Allocator(const Architecture& architecture)
      : architecture_(architecture), rules_(architecture.convention) {}

  Location place(const Shape& shape) {
    if (shape.is_pinned) return place_by_address();
    if (shape.size == 0) return Location::gone("it is empty");
    if (shape.size <= rules_.largest_in_registers) return place_small(shape);
    if (!rules_.large_by_address) return Location::memory(take_stack(shape.size, shape.alignment));
    return place_by_address();
  }

  /// Whether a value goes in a floating-point register, and so takes no other place.
  bool takes_float_register(Type type) {
    constexpr unsigned kFloatRegisters = 8;
    return word() == 8 && type.resolved()->kind == TypeKind::Float && type.size() <= 8 &&
           floats_++ < kFloatRegisters;
  }

  Location place_by_address() {
    const Piece pointer = place_word().pieces.front();
    return Location::memory(pointer.kind == Piece::Kind::Value
                                ? pointer.expression
                                : Expression::load(pointer.expression, word()));
  }

  Location place_word() { return place_small({.size = word(), .alignment = word()}); }

 private:
  [[nodiscard]] unsigned word() const { return architecture_.word_size; }

  Location place_small(const Shape& shape) {
    if (rules_.aligns_pairs && shape.alignment > word()) next_ += next_ % 2;
    const std::span<const unsigned> free = rules_.argument_registers.subspan(next_);
    const auto words = static_cast<std::size_t>(round_up(shape.size, word()) / word());
    if (words <= free.size()) {
      next_ += words;
      return in_registers(free, shape.size, word());
    }
    if (!rules_.backfills_registers) next_ += free.size();
    if (!rules_.splits_structures || free.empty() || stack_ != 0) {
      return Location::memory(take_stack(shape.size, shape.alignment));
    }
    Location location = in_registers(free, shape.size, word());
    const std::uint64_t rest = shape.size - free.size() * word();
    location.pieces.push_back({Piece::Kind::Memory, take_stack(rest, word()), rest});
    return location;
  }

  Expression take_stack(std::uint64_t size, std::uint64_t alignment) {
    const std::uint64_t offset = round_up(stack_, std::max<std::uint64_t>(alignment, word()));
    stack_ = offset + round_up(size, word());
    return Expression::binary(
        Expression::Op::Add, Expression::reg(architecture_.stack_pointer),
        Expression::constant(static_cast<std::int64_t>(rules_.stack_arguments_offset + offset)));
  }

  const Architecture& architecture_;
  const CallingConvention& rules_;
  unsigned floats_ = 0;
  std::size_t next_ = 0;
  std::uint64_t stack_ = 0;
};

}  // namespace

std::vector<Location> argument_locations(const Architecture& architecture, Type result,
                                         const std::vector<Variable>& parameters, bool soft_float) {
  Allocator allocator(architecture);
  const Shape result_shape = shape_of(architecture, result, soft_float);
  const bool has_hidden_argument = is_returned_in_memory(architecture, result_shape);
  if (has_hidden_argument && architecture.convention.result_address_is_argument) {
    allocator.place_word();
  }
  bool is_certain = has_hidden_argument || !result_shape.is_aggregate || result_shape.is_plain;

  std::vector<Location> locations;
  for (const Variable& parameter : parameters) {
    if (allocator.takes_float_register(parameter.type)) {
      locations.push_back(Location::gone("it is in a register that a probe cannot read"));
      continue;
    }
    const Shape shape = shape_of(architecture, parameter.type, soft_float);
    is_certain = is_certain && (shape.is_plain || shape.is_pinned);
    locations.push_back(is_certain ? allocator.place(shape)
                                   : Location::gone("the function passes a floating-point or "
                                                    "packed value, which is not supported"));
  }
  return locations;
}

Location result_location(const Architecture& architecture, Type result) {
  const Shape shape = shape_of(architecture, result, false);
  if (!shape.is_plain) return Location::gone("floating-point and packed results are not supported");
  if (is_returned_in_memory(architecture, shape)) {
    return Location::gone("it is returned through memory that the caller chose");
  }
  return in_registers(architecture.convention.result_registers, shape.size, architecture.word_size);
}

}  // namespace tapvm::target
