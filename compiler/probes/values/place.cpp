// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/values/place.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/diagnostics/text.hpp"
#include "compiler/probes/values/c_types.hpp"
#include "compiler/probes/values/lower.hpp"
#include "compiler/syntax/build.hpp"

namespace tapvm::probes {
namespace {

using target::Piece;
using target::TypeKind;

TypeKind kind_of(target::Type type) {
  return type.stripped()->kind;
}

CompileError unavailable(const Place& place) {
  const std::string& why = place.pieces.why_gone;
  return CompileError(fmt::format("{} is not available here: {}", place.name,
                                  why.empty() ? "the compiler did not keep it" : why))
      .hint("tapvm -L 'PROBE POINT' lists what is; @defined() tests for it in a script");
}

CompileError no_such_member(target::Type record, const std::string& name) {
  const std::string spelling = record.stripped().spelling();
  if (record.resolved()->is_declaration) {
    return CompileError(fmt::format("the debug information does not define '{}'", spelling))
        .hint("name the module that does: @cast(POINTER, \"TYPE\", \"MODULE\")");
  }
  std::vector<std::string> names;
  for (const target::Member& member : named_members(record)) names.push_back(member.name);
  std::string hint = suggest(name, names);
  if (hint.empty() && !names.empty()) {
    hint = "its members are";
    for (const std::string& known : names) hint += " " + known;
  }
  return CompileError(fmt::format("'{}' has no member '{}'", spelling, name)).hint(hint);
}

// Turns a scattered place into an address, which it must have.
void move_to_memory(Place& place) {
  if (place.kind == Place::Kind::kMemory) return;
  if (place.kind == Place::Kind::kScattered) {
    const std::uint64_t size = std::max<std::uint64_t>(place.type.size(), 1);
    const std::vector<Piece> all = place.pieces.slice(place.offset, size).pieces;
    if (place.pieces.is_gone()) throw unavailable(place);
    if (!all.empty() && all[0].kind == Piece::Kind::Memory) {
      place = Place::at(lower(all[0].expression, place.space), place.type, place.name, place.space);
      return;
    }
  }
  throw CompileError(fmt::format("{} is not in memory here, so it has no address", place.name));
}

}  // namespace

bool is_record(target::Type type) {
  return kind_of(type) == TypeKind::Struct || kind_of(type) == TypeKind::Union;
}

bool is_scalar(target::Type type) {
  const TypeKind kind = kind_of(type);
  if (kind == TypeKind::Pointer) return true;
  return (kind == TypeKind::Integer || kind == TypeKind::Enum) && type.size() <= 8 &&
         std::has_single_bit(type.size());
}

bool is_real(target::Type type) {
  return kind_of(type) == TypeKind::Float && (type.size() == 4 || type.size() == 8);
}

Place Place::of(const target::Variable& variable, std::string name, Space space) {
  Place place{.type = variable.type,
              .name = std::move(name),
              .space = space,
              .is_per_cpu = variable.is_per_cpu};
  const std::vector<Piece>& all = variable.location.pieces;
  if (all.size() == 1 && all[0].kind == Piece::Kind::Memory && all[0].size == 0) {
    place.base = lower(all[0].expression, space);
  } else {
    place.kind = Kind::kScattered;
    place.pieces = variable.location;
  }
  return place;
}

Place Place::at(Expr address, target::Type type, std::string name, Space space) {
  address.debug_type = nullptr;
  return {.type = type, .name = std::move(name), .space = space, .base = std::move(address)};
}

Place Place::of_typed_value(Expr value) {
  const auto pointer = std::dynamic_pointer_cast<const ValueType>(value.debug_type);
  std::string name = value.kind == ExprKind::kVariable ? value.text : "the value";
  if (!pointer || !pointer->is_pointer()) {
    throw CompileError(fmt::format("the C type of {} is not known", name))
        .hint("give it with @cast(POINTER, \"TYPE\")");
  }
  Place place = at(std::move(value), pointer->type, std::move(name), pointer->space);
  place.kind = Kind::kPointer;
  return place;
}

Expr Place::typed(Expr pointer, target::Type type, Space space) {
  const bool untyped = kind_of(type.stripped()->target) == TypeKind::Void;
  pointer.debug_type = untyped ? nullptr : std::make_shared<ValueType>(type, space);
  return pointer;
}

Place Place::part(const target::Member& member) const {
  Place result = *this;
  result.type = member.type;
  result.name += "->" + member.name;
  result.offset += static_cast<std::int64_t>(member.bit_offset / 8);
  result.first_bit = member.bit_offset % 8;
  result.bit_size = member.bit_size;
  return result;
}

bool Place::is_available() const {
  if (kind != Kind::kScattered) return !is_per_cpu;
  if (!is_scalar(type) && !is_real(type)) return !pieces.is_gone();
  const std::uint64_t size = bit_size != 0 ? (first_bit + bit_size + 7) / 8 : type.size();
  for (std::uint64_t byte = 0; byte < size; ++byte) {
    if (pieces.slice(offset + byte, 1).is_gone()) return false;
  }
  return true;
}

Place Reader::member(Place place, const std::string& name) {
  const std::string written = place.name;
  const target::Type declared = place.type;
  while (!is_record(place.type)) {
    const TypeKind kind = kind_of(place.type);
    if (kind == TypeKind::Pointer) {
      place = pointee(std::move(place));
    } else if (kind == TypeKind::Array) {
      place = element(std::move(place), build::number(0));
    } else {
      throw CompileError(
          fmt::format("{} is of type '{}', which has no members", written, declared.spelling()))
          .hint(fmt::format("if it points to a structure, use @cast({}, \"TYPE\")->{}", written,
                            name));
    }
  }
  std::optional<target::Member> found = place.type.find_member(name);
  if (!found) throw no_such_member(place.type, name);
  return place.part(*found);
}

Place Reader::element(Place place, Expr index) {
  const target::Type declared = place.type;
  const bool is_constant = index.kind == ExprKind::kNumber;
  if (kind_of(declared) == TypeKind::Pointer) {
    place = pointee(std::move(place));
  } else if (kind_of(declared) == TypeKind::Array) {
    if (!is_constant || static_cast<std::uint64_t>(index.number) >= declared.stripped()->count) {
      move_to_memory(place);
    }
    place.type = declared.stripped()->target;
  } else {
    throw CompileError(fmt::format("{} is of type '{}', not an array or a pointer", place.name,
                                   declared.spelling()))
        .hint(place.name.ends_with(']') ? "BTF describes an array of arrays as one long array"
                                        : "");
  }

  const std::uint64_t size = place.type.size();
  if (size == 0 && (!is_record(place.type) || place.type.resolved()->is_declaration)) {
    throw CompileError(fmt::format("{} is of type '{}', whose elements have no size", place.name,
                                   declared.spelling()))
        .hint(fmt::format("say what it points to: @cast({}, \"TYPE\")[...]", place.name));
  }
  if (is_constant) {
    place.name += fmt::format("[{}]", index.number);
    place.offset = static_cast<std::int64_t>(place.offset + index.number * size);
    return place;
  }
  place.name += "[...]";
  Expr distance = build::binary(Op::kMultiply, std::move(index),
                                build::number(static_cast<std::int64_t>(size)));
  place.base = build::binary(Op::kAdd, std::move(place.base), std::move(distance));
  return place;
}

Place Reader::pointee(Place place) {
  const target::Type type = place.type.stripped()->target;
  std::string name = place.name;
  const Space space = place.space;
  return Place::at(integer(std::move(place), false), type, std::move(name), space);
}

Expr Reader::value(Place place) {
  const target::Type type = place.type;
  const Space space = place.space;
  if (kind_of(type) == TypeKind::Array) {
    place.type = type.stripped()->target;
    return address(std::move(place));
  }
  if (kind_of(type) == TypeKind::Pointer) {
    return Place::typed(integer(std::move(place), false), type, space);
  }
  if (is_scalar(type)) {
    Expr number = integer(std::move(place), type.resolved()->is_signed);
    if (kind_of(type) == TypeKind::Enum)
      number.debug_type = std::make_shared<ValueType>(type, space);
    return number;
  }
  if (is_real(type)) {
    Expr bits = integer(std::move(place), false);
    return type.size() == 8 ? bits : build::call("fp32_to_fp64", build::list(std::move(bits)));
  }

  CompileError error(fmt::format("{} is of type '{}', which a script's integer cannot hold",
                                 place.name, type.spelling()));
  if (!is_record(type)) throw error;
  throw std::move(error).hint(fmt::format(
      "write {0}->MEMBER for a member, &{0} for its address, or {0}$ to print it", place.name));
}

Expr Reader::address(Place place) {
  if (place.bit_size != 0) {
    throw CompileError(fmt::format("{} is a bit-field, so it has no address", place.name));
  }
  move_to_memory(place);
  Expr result = plus(std::move(place.base), place.offset);
  if (kind_of(place.type) == TypeKind::Void) return result;
  return Place::typed(std::move(result), place.type.pointer_to(), place.space);
}

void Reader::pin(Place& place) {
  if (place.kind == Place::Kind::kScattered || place.base.kind == ExprKind::kNumber ||
      place.base.kind == ExprKind::kVariable) {
    return;
  }
  Expr temporary = temporaries_.make();
  steps_.push_back(build::assign(temporary, std::move(place.base)));
  place.base = std::move(temporary);
}

Expr Reader::finish(Expr result) {
  if (steps_.empty()) return result;
  DebugTypePtr type = result.debug_type;
  steps_.push_back(std::move(result));
  Expr whole = build::sequence(std::exchange(steps_, {}));
  whole.debug_type = std::move(type);
  return whole;
}

Expr Reader::integer(Place place, bool is_signed) {
  if (place.kind == Place::Kind::kPointer) return std::move(place.base);
  if (place.is_per_cpu) {
    throw CompileError(fmt::format("{} has a copy for each CPU", place.name))
        .hint("add @var(\"__per_cpu_offset\")[cpu()] to its address, and @cast the sum");
  }
  if (place.bit_size != 0) return bit_field(std::move(place), is_signed);
  const auto size = static_cast<unsigned>(place.type.size());
  return bytes(std::move(place), size, is_signed);
}

// Reads no byte outside the field: in a packed structure the next may be on another page.
Expr Reader::bit_field(Place place, bool is_signed) {
  const unsigned total = (place.first_bit + place.bit_size + 7) / 8;
  if (total > 8 || !std::has_single_bit(total)) pin(place);
  Expr bits;
  for (unsigned done = 0; done < total;) {
    const unsigned size = std::bit_floor(std::min(total - done, 8U));
    Place chunk = place;
    chunk.offset += done;
    Expr part = shifted(bytes(std::move(chunk), size, false),
                        static_cast<int>(done * 8) - static_cast<int>(place.first_bit));
    bits =
        done == 0 ? std::move(part) : build::binary(Op::kBitOr, std::move(bits), std::move(part));
    done += size;
  }
  return extend(std::move(bits), place.bit_size, is_signed);
}

Expr Reader::bytes(Place place, unsigned size, bool is_signed) const {
  if (place.kind == Place::Kind::kMemory) {
    return build::load(plus(std::move(place.base), place.offset), size, is_signed, place.space);
  }
  const target::Location slice = place.pieces.slice(place.offset, size);
  if (slice.is_gone()) throw unavailable(place);
  Expr value = lower(slice.pieces[0].expression, place.space);
  if (slice.pieces[0].kind == Piece::Kind::Memory) {
    return build::load(std::move(value), size, is_signed, place.space);
  }
  if (value.kind == ExprKind::kRegister && size == word_size_ && !is_signed) return value;
  return extend(std::move(value), size * 8, is_signed);
}

}  // namespace tapvm::probes
