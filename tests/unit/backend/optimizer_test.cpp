// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/unit/backend/compiled.hpp"

namespace tapvm::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

std::string code(const std::string& body, const std::string& declarations = "") {
  return Compiled(declarations + " probe begin { " + body + " }").code();
}

TEST(Workloads, FilterLocksOnlyOnAMatch) {
  EXPECT_EQ(Compiled("global n probe hit { if (pid() == 1) n++ }").code(),
            "intr.i r0, pid; jne r0, 1, @4; lock; gadd n, 1; ret");
}

TEST(Workloads, LoopHasNoMovesAndOneJump) {
  EXPECT_EQ(Compiled("global n probe hit { x = tid(); "
                     "for (i = 0; i < 32; i++) x = (x * 31 + i) ^ (x >> 3); n = x }")
                .code(),
            "intr.i r0, tid; move r1, 0; "
            "mul r2, r0, 31; add r2, r2, r1; sar r0, r0, 3; xor r0, r2, r0; add r1, r1, 1; "
            "jlt r1, 32, @2; lock; gstore n, r0; ret");
}

TEST(Workloads, MapIsOneSample) {
  EXPECT_EQ(Compiled("global a probe hit { a[execname()] <<< 1 }").code(),
            "intr.s s0, execname; lock; asample a, 1, s0; ret");
}

TEST(Workloads, LatencyAsksForTheThreadOnce) {
  EXPECT_EQ(Compiled("global t, h probe hit.return { h <<< local_clock_ns() - t[tid()]; "
                     "delete t[tid()] } probe hit { t[tid()] = 1 }")
                .code(),
            "intr.i r0, local_ns; intr.i r1, tid; lock; aget r2, t, r1; sub r0, r0, r2; "
            "asample h, r0; adelete t, r1; ret");
}

TEST(Folding, ComputesAsTheMachineDoes) {
  EXPECT_EQ(code("x = 1 << 63; printd(\" \", x / -1, x % -1, 1 << 65, -7 / 2, -1 >>> 60, x - 1)"),
            "print \"-9223372036854775808 0 2 -3 15 9223372036854775807\"; ret");
}

TEST(Folding, KeepsWhatCanFail) {
  EXPECT_EQ(code("x = 1 / 0"), "div r0, 1, 0; ret");
  EXPECT_EQ(code("x = 1 % pid(); y = pid() / 2"), "intr.i r0, pid; mod r0, 1, r0; ret");
}

TEST(Folding, DropsIdentitiesAndJoinsOffsets) {
  EXPECT_EQ(code("print(((0 + pid() * 1 | 0) << 64) + 8 + 16 - 4)"),
            "intr.i r0, pid; add r0, r0, 20; print \"%d\", r0; ret");
}

TEST(Folding, NeverTakesAGlobalForItsInitialValue) {
  EXPECT_EQ(code("if (verbose) print(1)", "global verbose = 0"),
            "gload r0, verbose; jeq r0, 0, @3; print \"1\"; ret");
}

TEST(Folding, LeavesStringsThatMaxstringlenCouldCut) {
  EXPECT_EQ(code("print(strlen(\"abc\" . \"de\"), \"a\" < \"\\377\")"), "print \"51\"; ret");
  EXPECT_THAT(code("print(strlen(\"0123456789abcdef\"))"), HasSubstr("strlen"));
}

TEST(Folding, TakesPartsOfShortStrings) {
  EXPECT_EQ(code(R"(s = "abcdef"; printd("|", substr(s, 4, 64), substr(s, 1, 2), substr(s, -1, 2),
                                          substr(s, 6, 1), substr(s, 2, -1)))"),
            "print \"ef|bc|||\"; ret");
}

TEST(Folding, KeepsConstantsAsTextInAFormat) {
  EXPECT_EQ(code("s = \"%d\"; printf(\"%s%%%4x%c%s\", s, 255, 0, execname())"),
            "intr.s s0, execname; print \"%%d%%  ff%c%s\", 0, s0; ret");
}

TEST(Propagation, StopsAtJoinsLoopsAndCatches) {
  EXPECT_EQ(code("x = 1; if (pid()) x = 2; print(x)"),
            "move r0, 1; intr.i r1, pid; jeq r1, 0, @4; move r0, 2; print \"%d\", r0; ret");
  EXPECT_EQ(code("k = 3; for (x = 1; x < 9; x += k) print(x)"),
            "move r0, 1; print \"%d\", r0; add r0, r0, 3; jlt r0, 9, @1; ret");
  EXPECT_EQ(code("x = 1; try { x = 5 / pid() } catch { print(x) }"),
            "move r0, 1; intr.i r1, pid; div r0, 5, r1; ret; print \"%d\", r0; ret; "
            "guard @2..@2 -> @4");
}

TEST(Propagation, KeepsACopyWhoseSourceChanges) {
  EXPECT_EQ(code("x = pid(); print(x + x++, x)"),
            "intr.i r0, pid; move r1, r0; move r2, r0; add r0, r0, 1; add r1, r1, r2; "
            "print \"%d%d\", r1, r0; ret");
}

TEST(DeadCode, KeepsAStoreThatALaterRoundReads) {
  EXPECT_THAT(code("for (i = 0; i < 3; i++) { print(last); for (j = 0; j < 2; j++) last = j * 7 }"),
              HasSubstr("mul"));
  EXPECT_THAT(code("for (i = 0; i < 3; i++) { print(i); unused = i * 7 }"), Not(HasSubstr("mul")));
}

TEST(DeadCode, DropsACatchThatNothingReaches) {
  EXPECT_EQ(code("try { print(1) } catch { print(2) }"), "print \"1\"; ret");
}

TEST(Branches, GoStraightFromAnInlinedPredicate) {
  EXPECT_EQ(code("if (odd(pid()) && !above(tid(), 9)) print(1)",
                 "function odd(x) { if (x & 1) return 1; return 0 } "
                 "function above(x, y) { return x > y }"),
            "intr.i r0, pid; and r0, r0, 1; jne r0, 0, @4; ret; intr.i r0, tid; jgt r0, 9, @7; "
            "print \"1\"; ret");
}

TEST(Branches, NeverJumpOverAJump) {
  EXPECT_EQ(code("x = pid(); while (x) { if (x == 5) break; x-- } print(x > 0 ? x : 0)"),
            "intr.i r0, pid; jeq r0, 0, @5; jeq r0, 5, @5; add r0, r0, -1; jne r0, 0, @2; "
            "jgt r0, 0, @7; move r0, 0; print \"%d\", r0; ret");
}

TEST(Inlining, ShrinksALargeFunctionByItsConstantArguments) {
  std::string choose = "function choose(n) {";
  for (int n = 0; n < 40; ++n) choose += fmt::format("if (n == {0}) return pid() + {0};", n);
  const Compiled compiled(choose + "} probe begin { print(choose(7), choose(uid())) }");
  EXPECT_EQ(compiled.code(),
            "intr.i r0, pid; add r0, r0, 7; intr.i r1, uid; call.i r1, choose, r1; "
            "print \"%d%d\", r0, r1; ret");
}

TEST(Inlining, SettlesWhatTheKindOfProbeTells) {
  EXPECT_EQ(Compiled("probe hit { print(ulong_arg(1), ulong_arg(2), user_mode()) }").code(),
            "intr.i r0, probe_register, 5; intr.i r1, probe_register, 4; "
            "print \"%d%d0\", r0, r1; ret");
  const std::string both = "probe hit.return, timer.s(1) { print(returnval(), returnval()) }";
  // The stand-in kernel has every variable in memory, a narrow result too.
  EXPECT_EQ(Compiled(both).code(),
            "intr.i r0, probe_register, 5; intr.i r0, read_kernel, r0, 4, 1; "
            "print \"%d%d\", r0, r0; ret");
  EXPECT_THAT(Compiled(both).lines(""), testing::Contains(HasSubstr("there is no result")));
  EXPECT_EQ(Compiled("probe hit.return { print(is_return()) }").code(), "print \"1\"; ret");
}

TEST(Inlining, KeepsOneKindsAnswersFromAnother) {
  const Compiled compiled(
      "function f(n) { if (user_mode()) g(n) } function g(n) { if (n) g(n - 1); print(n) }"
      "probe hit { f(1) } probe timer.s(1) { f(1) }");
  EXPECT_EQ(compiled.code(), "ret");
  EXPECT_THAT(compiled.lines(""), testing::Contains(HasSubstr("user_mode")));
}

TEST(Inlining, LeavesRecursion) {
  EXPECT_EQ(code("print(f(3))", "function f(n) { return n ? f(n - 1) : 0 }"),
            "call.i r0, f, 3; print \"%d\", r0; ret");
}

TEST(Inlining, PutsTheCalleeUnderTheCallersGuard) {
  EXPECT_EQ(code("try { error(\"x\") } catch { print(1) }"),
            "intr error, \"x\"; ret; print \"1\"; ret; guard @0..@0 -> @2");
}

TEST(Prints, MergeUnlessSomethingBetweenCanFail) {
  EXPECT_EQ(code("print(\"a\"); print(pid()); println(execname())"),
            "intr.i r0, pid; intr.s s0, execname; print \"a%d%s\\n\", r0, s0; ret");
  EXPECT_EQ(code("print(\"a\"); print(1 / pid())"),
            "print \"a\"; intr.i r0, pid; div r0, 1, r0; print \"%d\", r0; ret");
}

TEST(Unoptimized, KeepsCallsAndTestsLoopsAtTheirHead) {
  EXPECT_EQ(Compiled("probe begin { while (pid() > 1 + 1) print(1) }", false).code(),
            "call.i r0, pid; add r1, 1, 1; jle r0, r1, @5; print \"%d\", 1; jump @0; ret");
}

std::string repeat(int count, const char* pattern) {
  std::string text;
  for (int n = 0; n < count; ++n) text += fmt::format(fmt::runtime(pattern), n, n + 1);
  return text;
}

TEST(Slots, AreSharedByLocalsThatFollowEachOther) {
  const Compiled compiled("probe begin { s0 = execname();" +
                          repeat(5000, "if (s{0} != \"\") s{1} = s{0} . \"x\";") +
                          "print(s5000) }");
  EXPECT_EQ(compiled.image().functions[0].string_registers, 2U);
}

}  // namespace
}  // namespace tapvm::test
