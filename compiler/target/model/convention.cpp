// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/model/convention.hpp"

#include <algorithm>
#include <bitset>
#include <set>

#include "compiler/target/model/shape.hpp"

namespace tapvm::target {
namespace {

constexpr std::uint64_t kMostLikeMembers = 4;

FloatPassing float_passing(const Architecture& architecture, bool soft_float) {
  const FloatPassing own = architecture.convention.floats;
  const bool is_optional = own == FloatPassing::kHomogeneous || own == FloatPassing::kByMember;
  return soft_float && is_optional ? FloatPassing::kAsIntegers : own;
}

/// The size of each member, if the value is a few floating-point ones of one kind; else 0.
std::uint64_t like_member_size(const Shape& shape) {
  if (shape.scalars.empty() || shape.is_pinned) return 0;
  const std::uint64_t size = shape.scalars.front().size;
  std::set<std::uint64_t> offsets;
  for (const Scalar& scalar : shape.scalars) {
    if (!scalar.is_float || scalar.size != size) return 0;
    offsets.insert(scalar.offset);
  }
  return offsets.size() <= kMostLikeMembers && offsets.size() * size == shape.size ? size : 0;
}

bool has_long_double(const Shape& shape) {
  return std::ranges::any_of(shape.scalars,
                             [](const Scalar& each) { return each.is_float && each.size > 8; });
}

enum class WordClass : std::uint8_t { kEmpty, kFloat, kInteger };

std::vector<WordClass> classify_words(const Shape& shape) {
  std::vector<WordClass> words(static_cast<std::size_t>((shape.size + 7) / 8), WordClass::kEmpty);
  for (const Scalar& scalar : shape.scalars) {
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (scalar.offset >= 8 * (i + 1) || scalar.offset + scalar.size <= 8 * i) continue;
      words[i] = std::max(words[i], scalar.is_float ? WordClass::kFloat : WordClass::kInteger);
    }
  }
  return words;
}

/// Whether the rules here say where a value goes.
bool is_understood(const Architecture& architecture, const Shape& shape) {
  if (shape.is_pinned) return true;
  if (!shape.is_plain) return false;
  const CallingConvention& rules = architecture.convention;
  const bool is_by_word = rules.floats == FloatPassing::kByWord;
  if (shape.size == 0 || shape.size > Shape::kLargestListed) return true;
  // C++ gives an empty class a byte, on which compilers agree only for x86-64.
  if (shape.scalars.empty()) return is_by_word && shape.size == 1;
  if (!is_by_word || shape.size > rules.largest_in_registers) return true;
  // Debug information leaves out unnamed bit-fields.
  return std::ranges::count(classify_words(shape), WordClass::kEmpty) == 0 &&
         (shape.scalars.size() == 1 || !has_long_double(shape));
}

bool is_returned_in_memory(const Architecture& architecture, const Shape& shape,
                           FloatPassing floats) {
  if (floats == FloatPassing::kHomogeneous && like_member_size(shape) != 0) return false;
  return shape.is_pinned ||
         (shape.is_aggregate && shape.size > architecture.convention.largest_result);
}

Location from_pieces(std::vector<Piece> pieces) {
  if (pieces.size() == 1) pieces.front().size = 0;
  return {std::move(pieces), {}};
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
  Allocator(const Architecture& architecture, std::span<const unsigned> registers,
            FloatPassing floats)
      : architecture_(architecture),
        rules_(architecture.convention),
        registers_(registers),
        floats_(floats) {}

  Location place(const Shape& shape) {
    if (shape.is_pinned) return place_by_address();
    const bool is_listed = shape.size <= Shape::kLargestListed;
    if (is_listed && shape.scalars.empty()) return Location::gone("it is empty");
    if (floats_ == FloatPassing::kHomogeneous && like_member_size(shape) != 0) {
      return place_like_members(shape);
    }
    if (floats_ == FloatPassing::kByMember && fits_by_member(shape)) return place_members(shape);
    if (shape.size <= rules_.largest_in_registers) {
      return floats_ == FloatPassing::kByWord ? place_words(shape) : place_small(shape);
    }
    return rules_.large_by_address ? place_by_address() : place_on_stack(shape);
  }

  Location place_by_address() {
    const Piece pointer = place_word().pieces.front();
    return Location::memory(pointer.kind == Piece::Kind::Value
                                ? pointer.expression
                                : Expression::load(pointer.expression, word()));
  }

  Location place_word() { return place_small({.size = word(), .alignment = word()}); }

 private:
  using Floats = std::bitset<32>;

  [[nodiscard]] unsigned word() const { return architecture_.word_size; }

  [[nodiscard]] unsigned float_size() const { return architecture_.float_banks.front().bytes; }
  [[nodiscard]] unsigned float_count() const { return rules_.float_argument_bytes / float_size(); }

  Location place_on_stack(const Shape& shape) {
    return Location::memory(take_stack(shape.size, shape.alignment));
  }

  Location place_words(const Shape& shape) {
    const std::vector<WordClass> words = classify_words(shape);
    const auto floats = static_cast<std::size_t>(std::ranges::count(words, WordClass::kFloat));
    if (has_long_double(shape) || taken_floats_.count() + floats > float_count() ||
        next_ + words.size() - floats > registers_.size()) {
      return place_on_stack(shape);
    }
    std::vector<Piece> pieces;
    for (const WordClass each : words) {
      pieces.push_back({Piece::Kind::Value, take_register(each == WordClass::kFloat),
                        std::min<std::uint64_t>(8, shape.size - 8 * pieces.size())});
    }
    return from_pieces(std::move(pieces));
  }

  [[nodiscard]] bool fits_by_member(const Shape& shape) const {
    const auto is_number = [&](const Scalar& each) {
      return !each.is_pointer && each.size <= word();
    };
    const auto floats =
        static_cast<std::size_t>(std::ranges::count(shape.scalars, true, &Scalar::is_float));
    return floats != 0 && shape.scalars.size() <= 2 && !shape.has_union &&
           shape.size <= rules_.largest_in_registers &&
           std::ranges::all_of(shape.scalars, is_number) &&
           taken_floats_.count() + floats <= float_count() &&
           next_ + shape.scalars.size() - floats <= registers_.size();
  }

  Location place_members(const Shape& shape) {
    std::vector<Piece> pieces;
    for (const Scalar& each : shape.scalars) {
      const std::uint64_t end =
          &each == &shape.scalars.back() ? shape.size : shape.scalars.back().offset;
      pieces.push_back({Piece::Kind::Value, take_register(each.is_float), end - each.offset});
    }
    return from_pieces(std::move(pieces));
  }

  Expression take_register(bool is_float) {
    if (!is_float) return Expression::reg(registers_[next_++]);
    const auto free = static_cast<unsigned>(taken_floats_.count());
    taken_floats_.set(free);
    return Expression::float_bytes((rules_.first_float_argument + free) * float_size());
  }

  /// On ARM a double takes an even pair of registers, and a later float may fill the gap before it.
  Location place_like_members(const Shape& shape) {
    const std::uint64_t size = like_member_size(shape);
    const auto step = static_cast<unsigned>(round_up(size, float_size()) / float_size());
    const auto needed = static_cast<unsigned>(shape.size / size) * step;
    for (unsigned first = 0; first + needed <= float_count(); first += step) {
      const Floats wanted(((1ULL << needed) - 1) << first);
      if ((taken_floats_ & wanted).any()) continue;
      taken_floats_ |= wanted;
      std::vector<Piece> pieces;
      for (unsigned each = first; each < first + needed; each += step) {
        pieces.push_back({Piece::Kind::Value, Expression::float_bytes(each * float_size()), size});
      }
      return from_pieces(std::move(pieces));
    }
    taken_floats_.set();
    return place_on_stack(shape);
  }

  Location place_small(const Shape& shape) {
    if (rules_.aligns_pairs && shape.alignment > word()) next_ += next_ % 2;
    const std::span<const unsigned> free = registers_.subspan(next_);
    const auto words = static_cast<std::size_t>(round_up(shape.size, word()) / word());
    if (words <= free.size()) {
      next_ += words;
      return in_registers(free, shape.size, word());
    }
    if (!rules_.backfills_registers) next_ += free.size();
    if (!rules_.splits_structures || free.empty() || stack_ != 0) {
      return place_on_stack(shape);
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
  std::span<const unsigned> registers_;
  FloatPassing floats_;
  Floats taken_floats_;
  std::size_t next_ = 0;
  std::uint64_t stack_ = 0;
};

}  // namespace

std::vector<Location> argument_locations(const Architecture& architecture, Type result,
                                         const std::vector<Variable>& parameters, bool soft_float) {
  const CallingConvention& rules = architecture.convention;
  const FloatPassing floats = float_passing(architecture, soft_float);
  Allocator allocator(architecture, rules.argument_registers, floats);
  const Shape result_shape = shape_of(architecture, result);
  const bool has_hidden_argument = is_returned_in_memory(architecture, result_shape, floats);
  if (has_hidden_argument && rules.result_address_is_argument) allocator.place_word();
  // The result matters only where its address could take an argument's place.
  bool is_certain = !rules.result_address_is_argument || !result_shape.is_aggregate ||
                    is_understood(architecture, result_shape) ||
                    (has_hidden_argument && !result.resolved()->is_irregular);

  std::vector<Location> locations;
  for (const Variable& parameter : parameters) {
    const Shape shape = shape_of(architecture, parameter.type);
    is_certain = is_certain && is_understood(architecture, shape);
    locations.push_back(is_certain ? allocator.place(shape)
                                   : Location::gone("the function passes a packed structure or a "
                                                    "vector, which is not supported"));
  }
  return locations;
}

Location result_location(const Architecture& architecture, Type result, bool soft_float) {
  const CallingConvention& rules = architecture.convention;
  const FloatPassing floats = float_passing(architecture, soft_float);
  const Shape shape = shape_of(architecture, result);
  if (!is_understood(architecture, shape)) {
    return Location::gone("packed structures and vectors are not supported as results");
  }
  if (is_returned_in_memory(architecture, shape, floats)) {
    const Expression address = Expression::reg(rules.result_address_register);
    return Location::memory(rules.returns_result_address ? address : Expression::on_entry(address));
  }
  const bool is_float = !shape.scalars.empty() && shape.scalars.front().is_float;
  if ((floats == FloatPassing::kOnStack && is_float) ||
      (floats == FloatPassing::kByWord && has_long_double(shape))) {
    return Location::gone("it is in a register of the x87, which a probe cannot read");
  }
  if (floats == FloatPassing::kOnStack) {
    return in_registers(rules.result_registers, shape.size, architecture.word_size);
  }
  return Allocator(architecture, rules.result_registers, floats).place(shape);
}

}  // namespace tapvm::target
