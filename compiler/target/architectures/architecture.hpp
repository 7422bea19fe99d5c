// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace tapvm::target {

struct Register {
  std::string_view name;  ///< A register with several names has a row for each.
  int dwarf_number;       ///< -1 if DWARF has none.
  unsigned slot;          ///< Index into struct pt_regs, in words.
  unsigned bits;          ///< How many low bits this name covers.
};

/// Floating-point registers with consecutive DWARF numbers. Every bank starts at the first byte.
struct FloatBank {
  unsigned first_number;
  unsigned count;
  unsigned bytes;  ///< Of each.
};

enum class FloatPassing : std::uint8_t {
  kAsIntegers,
  kOnStack,      ///< As integers, but a result is on the x87's stack.
  kByWord,       ///< Each word of a small value that holds only floating point takes a register.
  kHomogeneous,  ///< Each of up to four like members takes a register.
  kByMember,     ///< Each of up to two numbers takes a register of its kind, if one is no integer.
};

/// How C passes values. Registers are DWARF numbers.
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
  FloatPassing floats;
  unsigned float_argument_bytes;      ///< How much of the first bank holds arguments.
  unsigned first_float_argument = 0;  ///< In registers.
  /// Where the address of a result in memory is on return, or else on entry.
  unsigned result_address_register;
  bool returns_result_address;
  unsigned largest_alignment = 16;  ///< Of a scalar.
};

struct Filler {
  std::string_view start;  ///< Its first bytes.
  unsigned length;
};

/// Whatever reads machine code or assembly switches over this, with no default.
enum class InstructionSet : std::uint8_t { kX86, kArm, kArm64, kRiscv };

/// One that does not depend on its own place. Where the linker may shorten code, a distance is a
/// pair of these.
struct AbsoluteRelocation {
  enum Effect : std::uint8_t { kSets, kAdds, kSubtracts };
  static constexpr unsigned kLeb128 = 0;

  std::uint32_t type;
  unsigned bits;  ///< Or kLeb128, for a number that keeps the length that it has.
  Effect effect = kSets;
};

struct Linking {
  std::span<const AbsoluteRelocation> absolute;
  /// The relocations that bind a slot to a library's global, and that copy one into a program.
  std::uint32_t bind;
  std::uint32_t copy;
  /// The PLT's first entry calls the dynamic linker, and uses the stack. 0 if it has an unwind
  /// table.
  unsigned plt_header_size;
  unsigned plt_alignment;
};

/// Where Go has a function's results, by DWARF number. Empty if they are on the stack.
struct GoRegisters {
  std::span<const unsigned> integers;
  std::span<const unsigned> floats;
};

struct PageOption {
  std::string_view option;
  unsigned shift;
};

/// An instruction that some kernels, when it is probed in a program, replace by one that writes
/// below the stack pointer.
struct StackSpoiler {
  std::string_view bytes;
  const char* first_release;
  const char* mended_release;
};

struct KernelTraits {
  std::span<const char* const> other_names;  ///< Patterns for those of uname and Debian.
  std::string_view kbuild_name;
  std::string_view config_option;
  std::string_view cross_prefix;  ///< Of Debian's compiler.
  std::string_view constants;     ///< For @const, as " NAME=VALUE NAME=VALUE ".
  std::span<const PageOption> larger_pages;
  unsigned stack_size;          ///< THREAD_SIZE, without KASAN.
  unsigned signal_pending_bit;  ///< Until the kernel takes up the generic numbers.
  /// Each NAME of a __NAME_text_start that cannot be probed, beyond those of every architecture.
  std::span<const char* const> forbidden_texts;
  std::uint16_t narrow_machine;  ///< Of the 32-bit programs that it runs too, or EM_NONE.
  bool has_watchpoints;          ///< It steps past the access, which would else trap for ever.
  bool has_patchable_entries;
  std::span<const StackSpoiler> stack_spoilers;
};

/// A little-endian machine, as data. Each is a file of this folder, and must give every field.
struct Architecture {
  std::string_view name;  ///< SystemTap's name for it.
  std::uint16_t elf_machine;
  unsigned word_size;  ///< Bytes.
  std::span<const Register> registers;
  std::span<const FloatBank> float_banks;
  unsigned stack_pointer;  ///< DWARF number.
  /// Instructions that may open a function and change no argument: landing pads, tracing calls.
  std::span<const Filler> fillers;
  CallingConvention convention;
  InstructionSet instructions;
  std::uint8_t return_register;  ///< In the program's own unwind tables.
  std::int32_t pushed_by_call;   ///< Bytes.
  Linking linking;
  GoRegisters go;
  const KernelTraits* kernel;  ///< Null if only programs are traced.
  /// For programs that run on a wider kernel: its number for each of their DWARF registers.
  /// The fields above then use the kernel's numbers.
  std::span<const unsigned> kernel_numbers;

  [[nodiscard]] const Register* find_register(std::string_view register_name) const;
  /// The full-width register with this DWARF number, or null if probes cannot see it.
  [[nodiscard]] const Register* dwarf_register(unsigned number) const;
  /// Where the register with this DWARF number starts among the floating-point ones, in bytes.
  [[nodiscard]] std::optional<unsigned> float_offset(std::int64_t number) const;
};

[[nodiscard]] std::vector<const Architecture*> kernel_architectures();
/// Takes SystemTap's, uname's (armv6l, aarch64) and Debian's names. Null if unsupported.
[[nodiscard]] const Architecture* find_architecture(std::string_view name);
/// Knows i386 too, which only programs can be.
[[nodiscard]] const Architecture* find_elf_architecture(std::uint16_t elf_machine);

}  // namespace tapvm::target
