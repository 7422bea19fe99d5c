// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/model/shape.hpp"

#include <algorithm>

#include "compiler/target/model/type_walk.hpp"

namespace tapvm::target {
namespace {

void include_part(Shape& whole, const Shape& part, std::uint64_t offset) {
  whole.alignment = std::max(whole.alignment, part.alignment);
  whole.is_plain = whole.is_plain && part.is_plain;
  whole.is_pinned = whole.is_pinned || part.is_pinned;
  whole.has_union = whole.has_union || part.has_union;
  whole.has_long_array = whole.has_long_array || part.has_long_array;
  // Only the members of unions can overlap, and so outnumber the bytes.
  if (whole.scalars.size() > 4 * Shape::kLargestListed) whole.is_plain = false;
  if (whole.size > Shape::kLargestListed || !whole.is_plain) return;
  for (const Scalar& scalar : part.scalars) {
    whole.scalars.push_back(
        {offset + scalar.offset, scalar.size, scalar.is_float, scalar.is_pointer});
  }
}

Shape walk_shape(const Architecture& architecture, Type type, TypeWalk& walk, unsigned depth) {
  walk.visit(depth);
  const TypeInfo& info = type.resolved().info();
  Shape shape{.size = type.size(), .is_plain = !info.is_irregular && !info.is_declaration};
  if (info.kind == TypeKind::Array) {
    Shape element = walk_shape(architecture, info.target, walk, depth + 1);
    if (shape.size == 0) element.scalars.clear();
    shape.is_aggregate = true;
    shape.has_long_array = info.count > 1;
    for (std::uint64_t i = 0; i < std::clamp<std::uint64_t>(info.count, 1, Shape::kLargestListed);
         ++i) {
      include_part(shape, element, i * element.size);
    }
  } else if (info.kind == TypeKind::Struct || info.kind == TypeKind::Union) {
    shape.is_aggregate = true;
    shape.is_pinned = info.is_pinned;
    shape.has_union = info.kind == TypeKind::Union;
    for (const Member& member : info.members) {
      Shape inner = walk_shape(architecture, member.type, walk, depth + 1);
      if (member.bit_size != 0) {
        inner.scalars = {{0, (member.bit_offset % 8 + member.bit_size + 7) / 8, false}};
      } else if (member.bit_offset % (8 * inner.alignment) != 0) {
        shape.is_plain = false;
      }
      include_part(shape, inner, member.bit_offset / 8);
    }
    shape.is_plain = shape.is_plain && shape.size % shape.alignment == 0;
  } else {
    shape.alignment =
        std::clamp<std::uint64_t>(shape.size, 1, architecture.convention.largest_alignment);
    shape.is_plain = shape.is_plain && shape.size != 0 && info.kind != TypeKind::Unsupported;
    shape.scalars = {{0, shape.size, info.kind == TypeKind::Float, info.kind == TypeKind::Pointer}};
    // x86-64 has two kinds of this size, and passes them differently.
    if (info.kind == TypeKind::Float && shape.size == 16 && info.name != "long double" &&
        architecture.convention.floats == FloatPassing::kByWord) {
      shape.is_plain = false;
    }
  }
  return shape;
}

}  // namespace

Shape shape_of(const Architecture& architecture, Type type) {
  TypeWalk walk;
  return walk_shape(architecture, type, walk, 0);
}

}  // namespace tapvm::target
