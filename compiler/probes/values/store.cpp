// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/values/store.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "compiler/probes/values/lower.hpp"
#include "compiler/syntax/build.hpp"

namespace tapvm::probes {
namespace {

using target::Piece;

std::uint64_t low_bits(std::uint64_t count) {
  return count < 64 ? (std::uint64_t{1} << count) - 1 : ~std::uint64_t{0};
}

Expr masked(Expr value, std::uint64_t mask) {
  return build::binary(Op::kBitAnd, std::move(value),
                       build::number(static_cast<std::int64_t>(mask)));
}

// The bits of `fresh` that are in the mask, and the others of `old`.
Expr merged(Expr old, Expr fresh, std::uint64_t mask) {
  return build::binary(Op::kBitOr, masked(std::move(old), ~mask), masked(std::move(fresh), mask));
}

// Collects the writes that put `value`, a temporary, in a place.
class Writer {
 public:
  Writer(const Place& place, Expr value, std::vector<Expr>& steps)
      : place_(place), value_(std::move(value)), steps_(steps) {}

  void run() {
    const bool in_memory = place_.kind == Place::Kind::kMemory;
    if (place_.kind == Place::Kind::kPointer || (place_.bit_size != 0 && !in_memory)) refuse();
    if (place_.bit_size != 0) return bit_field();
    if (in_memory) return memory(plus(place_.base, place_.offset), place_.type.size(), 0);
    scattered();
  }

 private:
  [[noreturn]] void refuse() const {
    throw CompileError(
        fmt::format("{} cannot be written: here it has no memory or register of its own",
                    place_.name))
        .hint("try a probe at the function's entry, or at a statement where it is stored");
  }

  void write(Expr address, std::uint64_t size, Expr value) {
    steps_.push_back(build::call(
        "__tvm_write_integer",
        build::list(std::move(address), build::number(static_cast<std::int64_t>(size)),
                    std::move(value), build::number(place_.space == Space::kUser ? 1 : 0))));
  }

  Expr from_byte(std::uint64_t first) const {
    return shifted(value_, -8 * static_cast<int>(first));
  }

  // Writes `size` bytes of the value, from its byte `first`.
  void memory(const Expr& address, std::uint64_t size, std::uint64_t first) {
    for (std::uint64_t done = 0; done < size; done += std::bit_floor(size - done)) {
      write(plus(address, static_cast<std::int64_t>(done)), std::bit_floor(size - done),
            from_byte(first + done));
    }
  }

  // A byte at a time, so that no byte outside the field is touched.
  void bit_field() {
    const int start = static_cast<int>(place_.first_bit);
    const int end = start + static_cast<int>(place_.bit_size);
    for (int bit = 0; bit < end; bit += 8) {
      const Expr address = plus(place_.base, place_.offset + bit / 8);
      const std::uint64_t mask = low_bits(static_cast<std::uint64_t>(std::min(end - bit, 8))) &
                                 ~low_bits(static_cast<std::uint64_t>(std::max(start - bit, 0)));
      write(
          address, 1,
          merged(build::load(address, 1, false, place_.space), shifted(value_, start - bit), mask));
    }
  }

  void scattered() {
    const auto begin = static_cast<std::uint64_t>(place_.offset);
    const std::uint64_t end = begin + place_.type.size();
    std::uint64_t start = 0;
    for (const Piece& piece : place_.pieces.pieces) {
      const std::uint64_t stop = piece.size != 0 ? start + piece.size : end;
      const std::uint64_t from = std::max(start, begin);
      if (from < std::min(stop, end)) {
        part_of(piece, from - start, std::min(stop, end) - from, from - begin);
      }
      start = stop;
    }
    if (start < end) refuse();
  }

  // Writes `size` bytes of the value, from its byte `first`, at `offset` in a piece.
  void part_of(const Piece& piece, std::uint64_t offset, std::uint64_t size, std::uint64_t first) {
    if (piece.kind == Piece::Kind::Gone) refuse();
    Expr where = lower(piece.expression, place_.space);
    if (piece.kind == Piece::Kind::Memory) {
      return memory(plus(std::move(where), static_cast<std::int64_t>(offset)), size, first);
    }
    if (piece.expression.op != target::Expression::Op::Register) refuse();
    // A scalar with a register to itself is kept extended; a member shares one with the next.
    const bool is_member = place_.name.find_first_of(">[") != std::string::npos;
    Expr content = is_member ? merged(std::move(where),
                                      shifted(from_byte(first), 8 * static_cast<int>(offset)),
                                      low_bits(8 * size) << 8 * offset)
                             : from_byte(first);
    steps_.push_back(
        build::call("__tvm_set_register",
                    build::list(build::number(piece.expression.value), std::move(content))));
  }

  const Place& place_;
  Expr value_;
  std::vector<Expr>& steps_;
};

}  // namespace

Expr store(Reader& reader, Place place, Assignment& assignment) {
  if (!is_scalar(place.type) || assignment.op == Op::kConcatenate) {
    throw CompileError(fmt::format("{} is of type '{}', so it cannot be assigned to in this way",
                                   place.name, place.type.spelling()))
        .hint("assign integers to its members; set_kernel_string() writes a string");
  }
  if (place.kind == Place::Kind::kMemory) reader.pin(place);
  // Reading comes first even for a plain `=`, since it knows why a place may be out of reach.
  Expr old = reader.value(place);
  Expr fresh = std::move(assignment.value);
  if (assignment.op != Op::kNone) {
    fresh = build::binary(assignment.op, std::move(old), std::move(fresh));
  }
  const auto bits =
      static_cast<unsigned>(place.bit_size != 0 ? place.bit_size : 8 * place.type.size());

  Expr value = assignment.temporaries.make();
  std::vector<Expr> steps = build::list(
      build::assign(value, extend(std::move(fresh), bits, place.type.resolved()->is_signed)));
  Writer(place, value, steps).run();
  steps.push_back(std::move(value));
  assignment.is_done = true;
  return reader.finish(build::sequence(std::move(steps)));
}

}  // namespace tapvm::probes
