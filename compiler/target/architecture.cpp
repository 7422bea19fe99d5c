// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/architecture.hpp"

#include <elf.h>

#include <algorithm>
#include <array>

namespace tapvm::target {
namespace {

// clang-format off
constexpr auto kX86Registers = std::to_array<Register>({
    {"rax", 0, 10, 64}, {"rdx", 1, 12, 64}, {"rcx", 2, 11, 64}, {"rbx", 3, 5, 64},
    {"rsi", 4, 13, 64}, {"rdi", 5, 14, 64}, {"rbp", 6, 4, 64},  {"rsp", 7, 19, 64},
    {"r8", 8, 9, 64},   {"r9", 9, 8, 64},   {"r10", 10, 7, 64}, {"r11", 11, 6, 64},
    {"r12", 12, 3, 64}, {"r13", 13, 2, 64}, {"r14", 14, 1, 64}, {"r15", 15, 0, 64},
    {"rip", 16, 16, 64},
    {"ax", 0, 10, 64},  {"dx", 1, 12, 64},  {"cx", 2, 11, 64},  {"bx", 3, 5, 64},
    {"si", 4, 13, 64},  {"di", 5, 14, 64},  {"bp", 6, 4, 64},   {"sp", 7, 19, 64},
    {"ip", 16, 16, 64},
    {"eax", 0, 10, 32}, {"edx", 1, 12, 32}, {"ecx", 2, 11, 32}, {"ebx", 3, 5, 32},
    {"esi", 4, 13, 32}, {"edi", 5, 14, 32}, {"ebp", 6, 4, 32},  {"esp", 7, 19, 32},
    {"eip", 16, 16, 32},
    {"orig_rax", -1, 15, 64}, {"orig_ax", -1, 15, 64}, {"orig_eax", -1, 15, 32},
    {"rflags", 49, 18, 64},   {"flags", 49, 18, 64},   {"eflags", 49, 18, 32},
    {"cs", 51, 17, 16}, {"xcs", 51, 17, 16}, {"ss", 52, 20, 16}, {"xss", 52, 20, 16},
});

constexpr auto kArmRegisters = std::to_array<Register>({
    {"r0", 0, 0, 32},    {"r1", 1, 1, 32},    {"r2", 2, 2, 32},    {"r3", 3, 3, 32},
    {"r4", 4, 4, 32},    {"r5", 5, 5, 32},    {"r6", 6, 6, 32},    {"r7", 7, 7, 32},
    {"r8", 8, 8, 32},    {"r9", 9, 9, 32},    {"r10", 10, 10, 32}, {"r11", 11, 11, 32},
    {"r12", 12, 12, 32}, {"r13", 13, 13, 32}, {"r14", 14, 14, 32}, {"r15", 15, 15, 32},
    {"fp", 11, 11, 32},  {"ip", 12, 12, 32},  {"sp", 13, 13, 32},  {"lr", 14, 14, 32},
    {"pc", 15, 15, 32},  {"cpsr", -1, 16, 32}, {"orig_r0", -1, 17, 32},
});

constexpr auto kArm64Registers = std::to_array<Register>({
    {"x0", 0, 0, 64},    {"x1", 1, 1, 64},    {"x2", 2, 2, 64},    {"x3", 3, 3, 64},
    {"x4", 4, 4, 64},    {"x5", 5, 5, 64},    {"x6", 6, 6, 64},    {"x7", 7, 7, 64},
    {"x8", 8, 8, 64},    {"x9", 9, 9, 64},    {"x10", 10, 10, 64}, {"x11", 11, 11, 64},
    {"x12", 12, 12, 64}, {"x13", 13, 13, 64}, {"x14", 14, 14, 64}, {"x15", 15, 15, 64},
    {"x16", 16, 16, 64}, {"x17", 17, 17, 64}, {"x18", 18, 18, 64}, {"x19", 19, 19, 64},
    {"x20", 20, 20, 64}, {"x21", 21, 21, 64}, {"x22", 22, 22, 64}, {"x23", 23, 23, 64},
    {"x24", 24, 24, 64}, {"x25", 25, 25, 64}, {"x26", 26, 26, 64}, {"x27", 27, 27, 64},
    {"x28", 28, 28, 64}, {"x29", 29, 29, 64}, {"x30", 30, 30, 64}, {"sp", 31, 31, 64},
    {"fp", 29, 29, 64},  {"lr", 30, 30, 64},  {"pc", 32, 32, 64},  {"pstate", -1, 33, 64},
    {"orig_x0", -1, 34, 64},
});
// clang-format on

constexpr auto kX86Arguments = std::to_array<unsigned>({5, 4, 1, 2, 8, 9});
constexpr auto kArmArguments = std::to_array<unsigned>({0, 1, 2, 3});
constexpr auto kArm64Arguments = std::to_array<unsigned>({0, 1, 2, 3, 4, 5, 6, 7});
constexpr auto kResults = std::to_array<unsigned>({0, 1});

constexpr auto kX86Floats = std::to_array<FloatBank>({{17, 16, 16}});
constexpr auto kI386Floats = std::to_array<FloatBank>({{21, 8, 16}});
constexpr auto kArmFloats = std::to_array<FloatBank>({{64, 32, 4}, {256, 32, 8}});
constexpr auto kArm64Floats = std::to_array<FloatBank>({{64, 32, 16}});

// endbr64, call __fentry__, and the no-op that replaces that call.
constexpr auto kX86Fillers =
    std::to_array<Filler>({{"\xf3\x0f\x1e\xfa", 4}, {"\xe8", 5}, {"\x0f\x1f\x44", 5}});
// bti c, and the no-ops that ftrace patches.
constexpr auto kArm64Fillers =
    std::to_array<Filler>({{"\x5f\x24\x03\xd5", 4}, {"\x1f\x20\x03\xd5", 4}});

constexpr auto kArchitectures = std::to_array<Architecture>({
    {.name = "x86_64",
     .elf_machine = EM_X86_64,
     .word_size = 8,
     .registers = kX86Registers,
     .float_banks = kX86Floats,
     .stack_pointer = 7,
     .fillers = kX86Fillers,
     .convention = {.argument_registers = kX86Arguments,
                    .result_registers = kResults,
                    .stack_arguments_offset = 8,
                    .largest_in_registers = 16,
                    .largest_result = 16,
                    .large_by_address = false,
                    .result_address_is_argument = true,
                    .aligns_pairs = false,
                    .splits_structures = false,
                    .backfills_registers = true,
                    .floats = FloatPassing::kByWord,
                    .float_argument_bytes = 128,
                    .result_address_register = 0,
                    .returns_result_address = true}},
    {.name = "arm",
     .elf_machine = EM_ARM,
     .word_size = 4,
     .registers = kArmRegisters,
     .float_banks = kArmFloats,
     .stack_pointer = 13,
     .fillers = {},  // The call to __gnu_mcount_nc follows the prologue.
     .convention = {.argument_registers = kArmArguments,
                    .result_registers = kResults,
                    .stack_arguments_offset = 0,
                    .largest_in_registers = ~0U,
                    .largest_result = 4,
                    .large_by_address = false,
                    .result_address_is_argument = true,
                    .aligns_pairs = true,
                    .splits_structures = true,
                    .backfills_registers = false,
                    .floats = FloatPassing::kHomogeneous,
                    .float_argument_bytes = 64,
                    .result_address_register = 0,
                    .returns_result_address = false}},
    {.name = "arm64",
     .elf_machine = EM_AARCH64,
     .word_size = 8,
     .registers = kArm64Registers,
     .float_banks = kArm64Floats,
     .stack_pointer = 31,
     .fillers = kArm64Fillers,
     .convention = {.argument_registers = kArm64Arguments,
                    .result_registers = kResults,
                    .stack_arguments_offset = 0,
                    .largest_in_registers = 16,
                    .largest_result = 16,
                    .large_by_address = true,
                    .result_address_is_argument = false,
                    .aligns_pairs = true,
                    .splits_structures = false,
                    .backfills_registers = false,
                    .floats = FloatPassing::kHomogeneous,
                    .float_argument_bytes = 128,
                    .result_address_register = 8,
                    .returns_result_address = false}},
});

constexpr auto kI386Numbers = std::to_array<unsigned>({0, 2, 1, 3, 7, 6, 4, 5, 16});

constexpr Architecture kI386{.name = "i386",
                             .elf_machine = EM_386,
                             .word_size = 4,
                             .registers = kX86Registers,
                             .float_banks = kI386Floats,
                             .stack_pointer = 7,
                             .fillers = {},
                             .convention = {.argument_registers = {},
                                            .result_registers = kResults,
                                            .stack_arguments_offset = 4,
                                            .largest_in_registers = 0,
                                            .largest_result = 0,
                                            .large_by_address = false,
                                            .result_address_is_argument = true,
                                            .aligns_pairs = false,
                                            .splits_structures = false,
                                            .backfills_registers = false,
                                            .floats = FloatPassing::kOnStack,
                                            .float_argument_bytes = 0,
                                            .result_address_register = 0,
                                            .returns_result_address = true,
                                            .largest_alignment = 4},
                             .kernel_numbers = kI386Numbers};

template <typename Rows, typename Predicate>
auto find_row(const Rows& rows, Predicate predicate) -> decltype(&*rows.begin()) {
  const auto row = std::find_if(rows.begin(), rows.end(), predicate);
  return row == rows.end() ? nullptr : &*row;
}

}  // namespace

const Register* Architecture::find_register(std::string_view register_name) const {
  return find_row(registers, [&](const Register& row) { return row.name == register_name; });
}

const Register* Architecture::dwarf_register(unsigned number) const {
  return find_row(registers, [&](const Register& row) {
    return row.dwarf_number >= 0 && static_cast<unsigned>(row.dwarf_number) == number;
  });
}

std::optional<unsigned> Architecture::float_offset(std::int64_t number) const {
  for (const FloatBank& bank : float_banks) {
    if (number >= bank.first_number && number < bank.first_number + bank.count) {
      return static_cast<unsigned>(number - bank.first_number) * bank.bytes;
    }
  }
  return std::nullopt;
}

std::span<const Architecture> architectures() {
  return kArchitectures;
}

const Architecture* find_architecture(std::string_view name) {
  if (name == "amd64" || name == "x86-64") name = "x86_64";
  if (name == "aarch64") name = "arm64";
  if (name == "armel" || name == "armhf" || (name.starts_with("armv") && name.ends_with('l'))) {
    name = "arm";
  }
  return find_row(kArchitectures, [&](const Architecture& row) { return row.name == name; });
}

const Architecture* find_elf_architecture(std::uint16_t elf_machine) {
  if (elf_machine == EM_386) return &kI386;
  return find_row(kArchitectures,
                  [&](const Architecture& row) { return row.elf_machine == elf_machine; });
}

}  // namespace tapvm::target
