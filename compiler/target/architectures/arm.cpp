// SPDX-License-Identifier: GPL-2.0-or-later
#include <elf.h>

#include <array>

#include "compiler/target/architectures/known.hpp"

namespace tapvm::target {
namespace {

// clang-format off
constexpr auto kArmRegisters = std::to_array<Register>({
    {"r0", 0, 0, 32},    {"r1", 1, 1, 32},    {"r2", 2, 2, 32},    {"r3", 3, 3, 32},
    {"r4", 4, 4, 32},    {"r5", 5, 5, 32},    {"r6", 6, 6, 32},    {"r7", 7, 7, 32},
    {"r8", 8, 8, 32},    {"r9", 9, 9, 32},    {"r10", 10, 10, 32}, {"r11", 11, 11, 32},
    {"r12", 12, 12, 32}, {"r13", 13, 13, 32}, {"r14", 14, 14, 32}, {"r15", 15, 15, 32},
    {"fp", 11, 11, 32},  {"ip", 12, 12, 32},  {"sp", 13, 13, 32},  {"lr", 14, 14, 32},
    {"pc", 15, 15, 32},  {"cpsr", -1, 16, 32}, {"orig_r0", -1, 17, 32},
});
// clang-format on

constexpr auto kArmArguments = std::to_array<unsigned>({0, 1, 2, 3});
constexpr auto kArmResults = std::to_array<unsigned>({0, 1});
constexpr auto kArmFloats = std::to_array<FloatBank>({{64, 32, 4}, {256, 32, 8}});
constexpr auto kArmAbsolute = std::to_array<AbsoluteRelocation>({{R_ARM_ABS32, 32}});
constexpr auto kArmNames = std::to_array<const char*>({"armel", "armhf", "armv*l"});
constexpr auto kArmForbidden =
    std::to_array<const char*>({"irqentry", "idmap", "hyp", "hyp_idmap"});

constexpr KernelTraits kArmKernel{
    .other_names = kArmNames,
    .kbuild_name = "arm",
    .config_option = "CONFIG_ARM",
    .cross_prefix = "arm-linux-gnueabi-",
    .constants = " O_DIRECTORY=040000 O_NOFOLLOW=0100000 O_DIRECT=0200000 O_LARGEFILE=0400000 ",
    .larger_pages = {},
    .stack_size = 8 << 10,
    .signal_pending_bit = 0,
    .forbidden_texts = kArmForbidden,
    .narrow_machine = EM_NONE,
    .has_watchpoints = false,
    .has_patchable_entries = false,
    .stack_spoilers = {}};

}  // namespace

constinit const Architecture kArm{
    .name = "arm",
    .elf_machine = EM_ARM,
    .word_size = 4,
    .registers = kArmRegisters,
    .float_banks = kArmFloats,
    .stack_pointer = 13,
    .fillers = {},  // The call to __gnu_mcount_nc follows the prologue.
    .convention = {.argument_registers = kArmArguments,
                   .result_registers = kArmResults,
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
                   .returns_result_address = false},
    .instructions = InstructionSet::kArm,
    .return_register = 14,
    .pushed_by_call = 0,
    .linking = {.absolute = kArmAbsolute,
                .bind = R_ARM_GLOB_DAT,
                .copy = R_ARM_COPY,
                .plt_header_size = 20,
                .plt_alignment = 4},
    .go = {},
    .kernel = &kArmKernel,
    .kernel_numbers = {}};

}  // namespace tapvm::target
