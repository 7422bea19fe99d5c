// SPDX-License-Identifier: GPL-2.0-or-later
#include <elf.h>

#include <array>

#include "compiler/target/architectures/known.hpp"

namespace tapvm::target {
namespace {

// clang-format off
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

constexpr auto kArm64Arguments = std::to_array<unsigned>({0, 1, 2, 3, 4, 5, 6, 7});
constexpr auto kArm64Results = std::to_array<unsigned>({0, 1});
constexpr auto kArm64Floats = std::to_array<FloatBank>({{64, 32, 16}});
constexpr auto kArm64GoIntegers =
    std::to_array<unsigned>({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15});
constexpr auto kArm64GoFloats =
    std::to_array<unsigned>({64, 65, 66, 67, 68, 69, 70, 71, 72, 73, 74, 75, 76, 77, 78, 79});

// bti c, and the no-ops that ftrace patches.
constexpr auto kArm64Fillers =
    std::to_array<Filler>({{"\x5f\x24\x03\xd5", 4}, {"\x1f\x20\x03\xd5", 4}});

constexpr auto kArm64Absolute =
    std::to_array<AbsoluteRelocation>({{R_AARCH64_ABS64, 64}, {R_AARCH64_ABS32, 32}});
constexpr auto kArm64Pages =
    std::to_array<PageOption>({{"CONFIG_ARM64_16K_PAGES", 14}, {"CONFIG_ARM64_64K_PAGES", 16}});
constexpr auto kArm64Names = std::to_array<const char*>({"aarch64"});
constexpr auto kArm64Forbidden =
    std::to_array<const char*>({"irqentry", "idmap", "hyp", "hyp_idmap"});

constexpr KernelTraits kArm64Kernel{
    .other_names = kArm64Names,
    .kbuild_name = "arm64",
    .config_option = "CONFIG_ARM64",
    .cross_prefix = "aarch64-linux-gnu-",
    .constants = " O_DIRECTORY=040000 O_NOFOLLOW=0100000 O_DIRECT=0200000 O_LARGEFILE=0400000 ",
    .larger_pages = kArm64Pages,
    .stack_size = 16 << 10,
    .signal_pending_bit = 0,
    .forbidden_texts = kArm64Forbidden,
    .narrow_machine = EM_ARM,
    .has_watchpoints = false,
    .has_patchable_entries = true,
    .stack_spoilers = {}};

}  // namespace

constinit const Architecture kArm64{.name = "arm64",
                                    .elf_machine = EM_AARCH64,
                                    .word_size = 8,
                                    .registers = kArm64Registers,
                                    .float_banks = kArm64Floats,
                                    .stack_pointer = 31,
                                    .fillers = kArm64Fillers,
                                    .convention = {.argument_registers = kArm64Arguments,
                                                   .result_registers = kArm64Results,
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
                                                   .returns_result_address = false},
                                    .instructions = InstructionSet::kArm64,
                                    .return_register = 30,
                                    .pushed_by_call = 0,
                                    .linking = {.absolute = kArm64Absolute,
                                                .bind = R_AARCH64_GLOB_DAT,
                                                .copy = R_AARCH64_COPY,
                                                .plt_header_size = 32,
                                                .plt_alignment = 4},
                                    .go = {.integers = kArm64GoIntegers, .floats = kArm64GoFloats},
                                    .kernel = &kArm64Kernel,
                                    .kernel_numbers = {}};

}  // namespace tapvm::target
