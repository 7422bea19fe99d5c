// SPDX-License-Identifier: GPL-2.0-or-later
#include <elf.h>

#include <array>

#include "compiler/target/architectures/known.hpp"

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
// clang-format on

constexpr auto kX86Arguments = std::to_array<unsigned>({5, 4, 1, 2, 8, 9});
constexpr auto kX86Results = std::to_array<unsigned>({0, 1});
constexpr auto kX86Floats = std::to_array<FloatBank>({{17, 16, 16}});
constexpr auto kI386Floats = std::to_array<FloatBank>({{21, 8, 16}});
constexpr auto kI386Numbers = std::to_array<unsigned>({0, 2, 1, 3, 7, 6, 4, 5, 16});
constexpr auto kX86GoIntegers = std::to_array<unsigned>({0, 3, 2, 5, 4, 8, 9, 10, 11});
constexpr auto kX86GoFloats =
    std::to_array<unsigned>({17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31});

// endbr64, call __fentry__, and the no-op that replaces that call.
constexpr auto kX86Fillers =
    std::to_array<Filler>({{"\xf3\x0f\x1e\xfa", 4}, {"\xe8", 5}, {"\x0f\x1f\x44", 5}});

constexpr auto kX86Absolute =
    std::to_array<AbsoluteRelocation>({{R_X86_64_64, 64}, {R_X86_64_32, 32}, {R_X86_64_32S, 32}});
constexpr auto kI386Absolute = std::to_array<AbsoluteRelocation>({{R_386_32, 32}});
constexpr auto kX86Names = std::to_array<const char*>({"amd64", "x86-64"});
constexpr auto kX86Forbidden = std::to_array<const char*>({"static_call"});
// A five-byte no-op may become a call.
constexpr auto kX86Spoilers =
    std::to_array<StackSpoiler>({{{"\x0f\x1f\x44\0\0", 5}, "6.18", "7.3"}});

constexpr KernelTraits kX86Kernel{
    .other_names = kX86Names,
    .kbuild_name = "x86",
    .config_option = "CONFIG_X86_64",
    .cross_prefix = "x86_64-linux-gnu-",
    .constants = " O_DIRECT=040000 O_LARGEFILE=0100000 O_DIRECTORY=0200000 O_NOFOLLOW=0400000 ",
    .larger_pages = {},
    .stack_size = 16 << 10,
    .signal_pending_bit = 2,
    .forbidden_texts = kX86Forbidden,
    .narrow_machine = EM_386,
    .has_watchpoints = true,
    .has_patchable_entries = false,
    .stack_spoilers = kX86Spoilers};

}  // namespace

constinit const Architecture kX86{.name = "x86_64",
                                  .elf_machine = EM_X86_64,
                                  .word_size = 8,
                                  .registers = kX86Registers,
                                  .float_banks = kX86Floats,
                                  .stack_pointer = 7,
                                  .fillers = kX86Fillers,
                                  .convention = {.argument_registers = kX86Arguments,
                                                 .result_registers = kX86Results,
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
                                                 .returns_result_address = true},
                                  .instructions = InstructionSet::kX86,
                                  .return_register = 16,
                                  .pushed_by_call = 8,
                                  .linking = {.absolute = kX86Absolute,
                                              .bind = R_X86_64_GLOB_DAT,
                                              .copy = R_X86_64_COPY,
                                              .plt_header_size = 0,
                                              .plt_alignment = 8},
                                  .go = {.integers = kX86GoIntegers, .floats = kX86GoFloats},
                                  .kernel = &kX86Kernel,
                                  .kernel_numbers = {}};

constinit const Architecture kI386{.name = "i386",
                                   .elf_machine = EM_386,
                                   .word_size = 4,
                                   .registers = kX86Registers,
                                   .float_banks = kI386Floats,
                                   .stack_pointer = 7,
                                   .fillers = {},
                                   .convention = {.argument_registers = {},
                                                  .result_registers = kX86Results,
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
                                   .instructions = InstructionSet::kX86,
                                   .return_register = 8,
                                   .pushed_by_call = 4,
                                   .linking = {.absolute = kI386Absolute,
                                               .bind = R_386_GLOB_DAT,
                                               .copy = R_386_COPY,
                                               .plt_header_size = 0,
                                               .plt_alignment = 8},
                                   .go = {},
                                   .kernel = nullptr,
                                   .kernel_numbers = kI386Numbers};

}  // namespace tapvm::target
