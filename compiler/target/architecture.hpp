// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace tapvm::target {

struct Register {
  std::string_view name;  ///< A register with several names has a row for each.
  int dwarf_number;       ///< -1 if DWARF has none.
  unsigned slot;          ///< Index into struct pt_regs, in words.
  unsigned bits;          ///< How many low bits this name covers.
};

/// How C passes integers and pointers. Registers are DWARF numbers.
struct CallingConvention {
  std::span<const unsigned> argument_registers;
  std::span<const unsigned> result_registers;
  unsigned stack_arguments_offset;  ///< From the stack pointer at function entry.
  unsigned largest_in_registers;    ///< Bytes; larger structures go on the stack or by address.
  unsigned largest_result;          ///< Bytes; larger structures are returned through memory.
  bool large_by_address;            ///< Large structures are replaced by a pointer to a copy.
  bool result_address_is_argument;  ///< The place for a large result takes the first register.
  bool aligns_pairs;                ///< Two-word alignment starts at an even register.
  bool splits_structures;           ///< A structure may be part registers, part stack.
  bool backfills_registers;         ///< Registers stay available once the stack is in use.
  unsigned largest_alignment = 16;  ///< Of a scalar.
};

struct Filler {
  std::string_view start;  ///< Its first bytes.
  unsigned length;
};

/// A little-endian machine, as data.
struct Architecture {
  std::string_view name;  ///< SystemTap's name: x86_64, arm, arm64.
  std::uint16_t elf_machine;
  unsigned word_size;  ///< Bytes.
  std::span<const Register> registers;
  unsigned stack_pointer;  ///< DWARF number.
  /// Instructions that may open a function and change no argument: landing pads, tracing calls.
  std::span<const Filler> fillers;
  CallingConvention convention;
  /// For programs that run on a wider kernel: its number for each of their DWARF registers.
  /// The fields above then use the kernel's numbers.
  std::span<const unsigned> kernel_numbers{};

  [[nodiscard]] const Register* find_register(std::string_view register_name) const;
  /// The full-width register with this DWARF number, or null if probes cannot see it.
  [[nodiscard]] const Register* dwarf_register(unsigned number) const;
};

[[nodiscard]] std::span<const Architecture> architectures();
/// Takes SystemTap's, uname's (armv6l, aarch64) and Debian's names. Null if unsupported.
[[nodiscard]] const Architecture* find_architecture(std::string_view name);
/// Knows i386 too, which only programs can be.
[[nodiscard]] const Architecture* find_elf_architecture(std::uint16_t elf_machine);

}  // namespace tapvm::target
