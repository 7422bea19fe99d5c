// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/sema/model/provider.hpp"
#include "compiler/target/model/facts.hpp"

namespace tapvm::probes {

// An object of the traced program: its C type, and how a handler gets at its bytes.
struct Place {
  enum class Kind : std::uint8_t {
    kMemory,     // `offset` bytes after the address `base`.
    kScattered,  // `offset` bytes into `pieces`: registers, constants, or partly gone.
    kPointer,    // A pointer that the script holds, with the value `base`.
  };

  Kind kind = Kind::kMemory;
  target::Type type{};
  std::string name{};  // As the script wrote it, for messages.
  Space space = Space::kKernel;
  Expr base{};
  target::Location pieces{};
  std::int64_t offset = 0;
  unsigned first_bit = 0;  // Of a bit-field, within its first byte.
  unsigned bit_size = 0;   // 0 unless a bit-field.
  bool is_per_cpu = false;

  static Place of(const target::Variable& variable, std::string name, Space space);
  // What an address points to.
  static Place at(Expr address, target::Type type, std::string name, Space space);
  // A value that an earlier target expression gave a debug type.
  static Place of_typed_value(Expr value);

  // A member of this structure or union.
  Place part(const target::Member& member) const;
  // Whether a handler can read every byte of it.
  bool is_available() const;
  // The same pointer as the type of the script's value, so that `->` can go on from there.
  static Expr typed(Expr pointer, target::Type type, Space space);
};

bool is_record(target::Type type);
// An integer, enumeration or pointer that fits a script's integer.
bool is_scalar(target::Type type);
// A float or a double, which a script sees as the bits of a double.
bool is_real(target::Type type);

// Walks from place to place and reads them. Whatever is needed more than once goes into a
// temporary, and finish() puts those assignments before the result.
class Reader {
 public:
  Reader(unsigned word_size, Temporaries& temporaries)
      : word_size_(word_size), temporaries_(temporaries) {}

  // `place->name`, through any number of pointers.
  Place member(Place place, const std::string& name);
  // `place[index]`
  Place element(Place place, Expr index);
  // `*place`
  Place pointee(Place place);

  // A scalar's value, or the address of an array.
  Expr value(Place place);
  // `&place`
  Expr address(Place place);

  // Makes the place cheap and safe to use many times.
  void pin(Place& place);
  // A reader for code that runs only under a condition.
  Reader branch() const { return {word_size_, temporaries_}; }
  Expr finish(Expr result);

 private:
  Expr integer(Place place, bool is_signed);
  Expr bit_field(Place place, bool is_signed);
  Expr bytes(Place place, unsigned size, bool is_signed) const;

  unsigned word_size_;
  Temporaries& temporaries_;
  std::vector<Expr> steps_;
};

}  // namespace tapvm::probes
