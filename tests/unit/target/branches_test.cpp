// SPDX-License-Identifier: GPL-2.0-or-later
// Machine code that compilers seldom write, and in which a misplaced breakpoint would do harm.
#include "compiler/target/code/branches.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "bytecode/user/riscv.h"
#include "bytecode/user/steppable.h"
#include "compiler/target/stacks/unwind_rules.hpp"

namespace tapvm::target {
namespace {

using namespace std::string_view_literals;

constexpr Address kCodeStart = 0x1000;

std::string listed(const Branches& branches) {
  if (!branches) return "unknown";
  std::string text;
  for (const Branch& branch : *branches) {
    text += fmt::format("{}{} ", branch.takes_breakpoint ? "" : "!", branch.address - kCodeStart);
    text += branch.kind == Branch::kReturn
                ? fmt::format("returns {:x} {};", branch.pops, branch.rise)
            : branch.kind == Branch::kJump ? fmt::format("to {:x};", branch.target)
                                           : "anywhere;";
  }
  return text;
}

std::string code_of(std::initializer_list<std::uint32_t> words) {
  std::string code;
  for (const std::uint32_t word : words) append_word(code, word);
  return code;
}

std::string on_x86(std::string_view code) {
  return listed(x86_branches(code, kCodeStart, 8));
}
std::string on_arm(std::initializer_list<std::uint32_t> words) {
  return listed(arm_branches(code_of(words), kCodeStart));
}
std::string on_arm64(std::initializer_list<std::uint32_t> words) {
  return listed(arm64_branches(code_of(words), kCodeStart));
}

TEST(Branches, OfRiscv) {
  const auto on_riscv = [](std::initializer_list<std::uint32_t> words) {
    return listed(riscv_branches(code_of(words), kCodeStart));
  };
  // c.beqz a0, .-2; c.jr a5; auipc t1, 1; jr -8(t1); c.j .+64; ret
  EXPECT_EQ(on_riscv({0x8782dd7d, 0x00001317, 0xff830067, 0x8082a081}),
            "0 to ffe;2 anywhere;8 to 1ffc;12 to 104c;14 returns 0 0;");
  // lr.w a5, (a0); bne a5, a1, .+64; sc.w a5, a2, (a0); j .-12
  EXPECT_EQ(on_riscv({0x100527af, 0x04b79063, 0x18c527af, 0xff5ff06f}), "!4 to 1044;12 to 1000;");
  // A call may be the end, but an addition may not, nor half an instruction.
  EXPECT_EQ(on_riscv({0x040000ef}), "");
  EXPECT_EQ(on_riscv({0x00150513}), "unknown");
  EXPECT_EQ(on_riscv({0x00678082}), "unknown");
}

TEST(Branches, RiscvTakesNoBreakpointFromAReservationToItsStore) {
  // addi a0, a0, 1; lr.w a5, (a0); bne a5, a1, .+64; sc.w a5, a2, (a0); bnez a5, .-12; fence
  const std::string code =
      code_of({0x00150513, 0x100527af, 0x04b79063, 0x18c527af, 0xfe079ae3, 0x0ff0000f});
  std::string verdicts;
  for (std::size_t at = 0; at < code.size(); at += 4) {
    verdicts += tvm_riscv_is_steppable(&code[at], code.size() - at) ? 'y' : 'n';
  }
  EXPECT_EQ(verdicts, "ynnnyn");
}

TEST(Branches, OfX86) {
  // mov $0xc3, %al; je out of the code; jmp *%rax; ret $8
  EXPECT_EQ(on_x86("\xb0\xc3\x74\x40\xff\xe0\xc2\x08\x00"sv),
            "2 to 1044;4 anywhere;6 returns 0 16;");
  // je past a lock prefix
  EXPECT_EQ(on_x86("\x74\x01\xf0\xff\x07\xc3"), "5 returns 0 8;");
}

TEST(Branches, X86CodeThatCannotBeFollowed) {
  EXPECT_EQ(on_x86("\x74\x01\xb0\xc3\xc3"), "unknown") << "a jump into an instruction";
  EXPECT_EQ(on_x86("\xc3\x06\xc3"), "unknown") << "data";
  EXPECT_EQ(on_x86("\x31\xc0\x90"), "unknown") << "it runs on into the next function";
  EXPECT_EQ(on_x86("\xe8\x01\x00\x00\x00\xcc\xc3"sv), "unknown") << "a retpoline";
}

TEST(Branches, TheKernelWouldTakeSomeVectorInstructionsForJumps) {
  EXPECT_TRUE(tvm_x86_is_steppable("\xc5\xfe\x6f\x06", 4));   // vmovdqu (%rsi), %ymm0
  EXPECT_FALSE(tvm_x86_is_steppable("\xc5\xfe\x7f\x07", 4));  // vmovdqu %ymm0, (%rdi)
  EXPECT_FALSE(tvm_x86_is_steppable("\x66\xf0\xff\x07", 4));  // lock incw (%rdi)
}

TEST(Branches, OfArm) {
  // ldr r0, [pc, #8]; bxeq lr; popne {r4, pc}; bl; a constant that reads as bx lr
  EXPECT_EQ(on_arm({0xe59f0008, 0x012fff1e, 0x18bd8010, 0xeb000100, 0xe12fff1e}),
            "4 returns 0 0;8 returns 8010 8;");
  // ldrex r1, [r0]; bxne lr; strex r2, r1, [r0]; bx r3
  EXPECT_EQ(on_arm({0xe1901f9f, 0x112fff1e, 0xe1802f91, 0xe12fff13}),
            "!4 returns 0 0;12 anywhere;");
  // adr r2, 12; ldrd r2, [r2] or vld1.64 {d16, d17}, [r2]; bx lr; constants that read as jumps
  EXPECT_EQ(on_arm({0xe28f2004, 0xe1c220d0, 0xe12fff1e, 0xea123456, 0xea123456}), "8 returns 0 0;");
  EXPECT_EQ(on_arm({0xe28f2004, 0xf4620aef, 0xe12fff1e, 1, 2, 0xea123456, 7}), "unknown");
  // ldm sp, {fp, sp, pc}
  EXPECT_EQ(on_arm({0xe89da800}), "unknown");
}

TEST(Branches, OfArm64) {
  // ldr w0, 16; cbz x0 to the start; br x16; ret; a constant that reads as ret
  EXPECT_EQ(on_arm64({0x18000080, 0xb4ffffe0, 0xd61f0200, 0xd65f03c0, 0xd65f03c0}),
            "4 to 1000;8 anywhere;12 returns 0 0;");
  // blr x1; retaa; b out of the code
  EXPECT_EQ(on_arm64({0xd63f0020, 0xd65f0bff, 0x14000010}), "!4 anywhere;8 to 1048;");
}

}  // namespace
}  // namespace tapvm::target
