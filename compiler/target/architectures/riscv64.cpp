// SPDX-License-Identifier: GPL-2.0-or-later
#include <elf.h>

#include <array>

#include "compiler/target/architectures/known.hpp"

namespace tapvm::target {
namespace {

// clang-format off
constexpr auto kRiscvRegisters = std::to_array<Register>({
    {"ra", 1, 1, 64},    {"sp", 2, 2, 64},    {"gp", 3, 3, 64},   {"tp", 4, 4, 64},
    {"t0", 5, 5, 64},    {"t1", 6, 6, 64},    {"t2", 7, 7, 64},   {"s0", 8, 8, 64},
    {"s1", 9, 9, 64},    {"a0", 10, 10, 64},  {"a1", 11, 11, 64}, {"a2", 12, 12, 64},
    {"a3", 13, 13, 64},  {"a4", 14, 14, 64},  {"a5", 15, 15, 64}, {"a6", 16, 16, 64},
    {"a7", 17, 17, 64},  {"s2", 18, 18, 64},  {"s3", 19, 19, 64}, {"s4", 20, 20, 64},
    {"s5", 21, 21, 64},  {"s6", 22, 22, 64},  {"s7", 23, 23, 64}, {"s8", 24, 24, 64},
    {"s9", 25, 25, 64},  {"s10", 26, 26, 64}, {"s11", 27, 27, 64}, {"t3", 28, 28, 64},
    {"t4", 29, 29, 64},  {"t5", 30, 30, 64},  {"t6", 31, 31, 64}, {"fp", 8, 8, 64},
    {"pc", -1, 0, 64},   {"status", -1, 32, 64}, {"orig_a0", -1, 35, 64},
});
// clang-format on

constexpr auto kRiscvArguments = std::to_array<unsigned>({10, 11, 12, 13, 14, 15, 16, 17});
constexpr auto kRiscvResults = std::to_array<unsigned>({10, 11});
constexpr auto kRiscvFloats = std::to_array<FloatBank>({{32, 32, 8}});
constexpr auto kRiscvGoIntegers =
    std::to_array<unsigned>({10, 11, 12, 13, 14, 15, 16, 17, 8, 9, 18, 19, 20, 21, 22, 23});
constexpr auto kRiscvGoFloats =
    std::to_array<unsigned>({42, 43, 44, 45, 46, 47, 48, 49, 40, 41, 50, 51, 52, 53, 54, 55});

// The no-ops that ftrace patches: four short ones, or two long ones.
constexpr auto kRiscvFillers =
    std::to_array<Filler>({{{"\1\0\1\0\1\0\1\0", 8}, 8}, {{"\x13\0\0\0\x13\0\0\0", 8}, 8}});

// Not every <elf.h> has these.
constexpr std::uint32_t kRiscvSetLeb128 = 60;
constexpr std::uint32_t kRiscvSubtractLeb128 = 61;

using enum AbsoluteRelocation::Effect;
// clang-format off
constexpr auto kRiscvAbsolute = std::to_array<AbsoluteRelocation>({
    {R_RISCV_64, 64},    {R_RISCV_ADD64, 64, kAdds}, {R_RISCV_SUB64, 64, kSubtracts},
    {R_RISCV_32, 32},    {R_RISCV_ADD32, 32, kAdds}, {R_RISCV_SUB32, 32, kSubtracts},
    {R_RISCV_SET16, 16}, {R_RISCV_ADD16, 16, kAdds}, {R_RISCV_SUB16, 16, kSubtracts},
    {R_RISCV_SET8, 8},   {R_RISCV_ADD8, 8, kAdds},   {R_RISCV_SUB8, 8, kSubtracts},
    {R_RISCV_SET32, 32}, {R_RISCV_SET6, 6},          {R_RISCV_SUB6, 6, kSubtracts},
    {kRiscvSetLeb128, AbsoluteRelocation::kLeb128},
    {kRiscvSubtractLeb128, AbsoluteRelocation::kLeb128, kSubtracts},
});
// clang-format on
constexpr auto kRiscvNames = std::to_array<const char*>({"riscv"});
constexpr auto kRiscvForbidden = std::to_array<const char*>({"irqentry"});

constexpr KernelTraits kRiscvKernel{
    .other_names = kRiscvNames,
    .kbuild_name = "riscv",
    .config_option = "CONFIG_ARCH_RV64I",
    .cross_prefix = "riscv64-linux-gnu-",
    .constants = " O_DIRECT=040000 O_LARGEFILE=0100000 O_DIRECTORY=0200000 O_NOFOLLOW=0400000 ",
    .larger_pages = {},
    .stack_size = 16 << 10,
    .signal_pending_bit = 2,
    .forbidden_texts = kRiscvForbidden,
    .narrow_machine = EM_NONE,
    .has_watchpoints = false,
    .has_patchable_entries = true,
    .stack_spoilers = {}};

}  // namespace

constinit const Architecture kRiscv64{
    .name = "riscv64",
    .elf_machine = EM_RISCV,
    .word_size = 8,
    .registers = kRiscvRegisters,
    .float_banks = kRiscvFloats,
    .stack_pointer = 2,
    .fillers = kRiscvFillers,
    .convention = {.argument_registers = kRiscvArguments,
                   .result_registers = kRiscvResults,
                   .stack_arguments_offset = 0,
                   .largest_in_registers = 16,
                   .largest_result = 16,
                   .large_by_address = true,
                   .result_address_is_argument = true,
                   .aligns_pairs = false,
                   .splits_structures = true,
                   .backfills_registers = false,
                   .floats = FloatPassing::kByMember,
                   .float_argument_bytes = 64,
                   .first_float_argument = 10,
                   .result_address_register = 10,
                   .returns_result_address = false},
    .instructions = InstructionSet::kRiscv,
    .return_register = 1,
    .pushed_by_call = 0,
    .linking = {.absolute = kRiscvAbsolute,
                .bind = R_RISCV_64,
                .copy = R_RISCV_COPY,
                .plt_header_size = 32,
                .plt_alignment = 16},
    .go = {.integers = kRiscvGoIntegers, .floats = kRiscvGoFloats},
    .kernel = &kRiscvKernel,
    .kernel_numbers = {}};

}  // namespace tapvm::target
