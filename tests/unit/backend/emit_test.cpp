// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "compiler/diagnostics/diagnostic.hpp"
#include "tests/unit/backend/compiled.hpp"

namespace tapvm::test {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

std::vector<std::string> globals(const std::string& script) {
  return Compiled(script).lines("global ");
}

Diagnostic refusal(const std::string& script) {
  try {
    const Compiled compiled(script);
  } catch (const CompileError& error) {
    return error.diagnostic();
  }
  return {};
}

std::vector<std::string> locations(const Compiled& compiled) {
  constexpr const char* kMarks[] = {"", " (library)", " (call)", " (library's call)"};
  std::vector<std::string> found;
  for (u32 n = 0; n < compiled.image().location_count; ++n) {
    const tvm_location& at = compiled.image().locations[n];
    found.push_back(fmt::format("{}:{}:{} {}{}", compiled.text(at.file), at.line, at.column,
                                compiled.text(at.token), kMarks[at.flags]));
  }
  return found;
}

TEST(Lowering, AddsInPlaceOnlyWhenTheOldValueIsUnused) {
  EXPECT_EQ(Compiled("global g, a probe begin { g -= 2; g = g + 3; a[1]--; print(g++) }").code(),
            "gadd g, -2; gadd g, 3; aadd a, -1, 1; gload r0, g; add r1, r0, 1; gstore g, r1; "
            "print \"%d\", r0; ret");
}

TEST(Lowering, ChoosesAnInstructionForEachKindOfSlice) {
  EXPECT_EQ(Compiled("global a probe begin { a[1, 2] = 3; delete a[1, 2]; delete a[*, 2]; "
                     "delete a[*, *]; if ([1, *] in a) exit() }")
                .code(),
            "aset a, 3, 1, 2; adelete a, 1, 2; apurge a, 2, 2; aclear a; afirst r0, a; "
            "aseek r0, a, r0, 1, 1; jeq r0, 0, @8; intr exit; ret");
}

TEST(Lowering, CountsEntriesOutsideASliceAgainstTheLimit) {
  EXPECT_EQ(Compiled("global a probe begin { foreach ([x, y-] in a[1, *] limit 2) print(y) } "
                     "probe end { a[1, 1] = 1 }")
                .code(),
            "asort a, 1, 1, 2; afirst r0, a; jeq r0, 0, @12; move r1, 2; akey r2, a, r0, 0; "
            "akey r3, a, r0, 1; jne r2, 1, @8; print \"%d\", r3; add r1, r1, -1; jeq r1, 0, @12; "
            "anext r0, a, r0; jne r0, 0, @4; ret");
}

TEST(Lowering, TurnsTargetPrimitivesIntoIntrinsics) {
  EXPECT_EQ(Compiled("probe hit { print($memory, $user, $address) }").code(),
            "intr.i r0, probe_register, 5; intr.i r1, read_kernel, r0, 4, 1; "
            "intr.i r0, read_user, r0, 4, 1; address r2, jiffies; "
            "print \"%d%d%d\", r1, r0, r2; ret");
}

TEST(Lowering, NumbersEntrySlotsByType) {
  const Compiled compiled(
      "probe hit.return { print(@entry(pid()), @entry(execname()), @entry(uid())) }");
  EXPECT_EQ(compiled.code("entry"),
            "intr.i r0, pid; estore 0, r0; intr.s s0, execname; estore.s 0, s0; intr.i r0, uid; "
            "estore 1, r0; ret");
  EXPECT_THAT(compiled.code(), StartsWith("eload r0, 0; eload.s s0, 0; eload r1, 1; print"));
  EXPECT_THAT(compiled.lines("site "), ElementsAre(EndsWith("-> probe entry entry")));
}

TEST(Lowering, SplitsAPrintWithMoreArgumentsThanAnInstructionTakes) {
  std::string arguments = "x";
  for (int n = 0; n < TVM_MAX_ARGUMENTS; ++n) arguments += ", x";
  EXPECT_THAT(Compiled("probe begin { x = pid(); log(sprint(" + arguments + ")) }").code(),
              HasSubstr("r0, r0; format s1, \"%d\", r0; concat"));
}

TEST(Locks, KeepWhatHotHandlersOnlyAddToPerCpu) {
  EXPECT_THAT(globals("global n, a, s probe hit { n++; a[1] += 2; s <<< 3 } "
                      "probe timer.s(1) { print(n, a[1], @count(s)); n = 0; delete a; delete s }"),
              ElementsAre(EndsWith("per-cpu"), EndsWith("per-cpu"), EndsWith("per-cpu")));
}

TEST(Locks, ShareWhatHotHandlersReadOrWhatWraps) {
  EXPECT_THAT(globals("global n probe hit { if (++n > 9) exit() }"),
              ElementsAre(EndsWith("lock 1")));
  EXPECT_THAT(globals("global s probe hit { s <<< 1 } probe hit { print(@count(s)) }"),
              ElementsAre(EndsWith("lock 1")));
  EXPECT_THAT(globals("global a%[4] probe hit { a[pid()]++ }"), ElementsAre(EndsWith("lock 1")));
}

TEST(Locks, AreNotTakenForWhatOnlyBeginWrites) {
  const Compiled compiled("global a probe hit { print(a[1]) } probe begin { a[1] = 2 }");
  EXPECT_THAT(compiled.lines("global "), ElementsAre("a[int]: int"));
  EXPECT_THAT(compiled.code(), Not(HasSubstr("lock")));
}

TEST(Locks, CountSortingAsWriting) {
  EXPECT_THAT(globals("global a probe begin { a[1] = 2 } probe hit { foreach (k- in a) print(k) }"),
              ElementsAre(EndsWith("lock 1")));
}

TEST(Locks, AreSharedByGlobalsWithTheSameUsers) {
  EXPECT_THAT(globals("global a, b, c probe hit { a = 1; b = 2 } probe hit { print(a, b) } "
                      "probe hit { c = 3 }"),
              ElementsAre(EndsWith("lock 1"), EndsWith("lock 1"), EndsWith("lock 2")));
}

TEST(Locks, AreNotDoubledForACounterWhoseUsersExcludeEachOther) {
  EXPECT_THAT(globals("global t, n probe hit { t[tid()] = 1; n++ }"),
              ElementsAre(EndsWith("lock 1"), EndsWith("lock 1")));
}

TEST(Locks, SufficeForMoreGroupsThanThereAreLocks) {
  std::string script;
  for (int n = 0; n < 100; ++n) script += fmt::format("global g{0} probe hit {{ g{0} = 1 }}\n", n);
  EXPECT_THAT(globals(script), AllOf(Contains(EndsWith("lock 30")), Not(Contains(EndsWith("= 0"))),
                                     Not(Contains(EndsWith("per-cpu")))));
}

TEST(Locks, ReachCallersThroughRecursion) {
  const Compiled compiled(
      "global g function f(n) { if (n) h(n - 1); g = n } function h(n) { f(n) } probe hit { h(3) }",
      false);
  EXPECT_THAT(compiled.lines("function "), testing::Each(EndsWith("writes 0x2")));
}

TEST(LockPlacement, ComesBeforeALoopRatherThanInIt) {
  EXPECT_EQ(Compiled("global n probe hit { for (i = 0; i < 3; i++) n += i }").code(),
            "move r0, 0; lock; gadd n, r0; add r0, r0, 1; jlt r0, 3, @2; ret");
}

TEST(LockPlacement, IsRepeatedOnlyWhereAPathLacksIt) {
  EXPECT_EQ(Compiled("global n probe hit { if (pid()) n++; n += 2; if (uid()) n += 3 }").code(),
            "intr.i r0, pid; jeq r0, 0, @4; lock; gadd n, 1; lock; gadd n, 2; intr.i r0, uid; "
            "jeq r0, 0, @9; gadd n, 3; ret");
  EXPECT_THAT(Compiled("global n probe hit { try { n += 1 / pid() } catch { n++ } }").code(),
              HasSubstr("lock; gadd n, r0; ret; lock; gadd n, 1"));
}

TEST(Locations, NameEachInstructionThatCanFail) {
  EXPECT_THAT(locations(Compiled("global a\nprobe begin { s = \"é\"; x = 1 / 0; a[1] = 2\n"
                                 "  while (1) print(s) }")),
              ElementsAre("test.stp:2:30 operator '/'", "test.stp:2:35 identifier 'a'",
                          "test.stp:3:13 identifier 'print'", "test.stp:3:3 keyword"));
}

TEST(Locations, NameAHandlerInWhichNothingCanFail) {
  EXPECT_THAT(locations(Compiled("probe begin { exit() }")), ElementsAre("test.stp:1:1 keyword"));
}

TEST(Locations, OfInlinedLibraryCodeAreTheUsersCall) {
  const std::string script = "function f() { return kernel_int(8) }\nprobe begin { x = f() }";
  EXPECT_THAT(locations(Compiled(script)), ElementsAre("test.stp:2:19 identifier 'f' (call)",
                                                       "test.stp:1:23 identifier 'kernel_int'"));
  EXPECT_THAT(locations(Compiled(script, false)), Contains(EndsWith("(library)")));
}

TEST(Sites, RunInTheOrderOfTheirNumbers) {
  EXPECT_THAT(Compiled("probe begin(2) { exit() } probe begin, begin(-1) { exit() } "
                       "probe never { exit() }")
                  .lines("site "),
              ElementsAre(StartsWith("begin(-1):"), StartsWith("begin:"), StartsWith("begin(2):")));
}

constexpr char kMeanings[] = "meanings = \"1\"";

TEST(Settings, GiveTheNestingThatCallsNeed) {
  const std::string calls = "function f() { g() } function g() { print(1) } probe begin { f() }";
  EXPECT_THAT(Compiled(calls, false).lines("setting "), ElementsAre(kMeanings, "nesting = \"2\""));
  EXPECT_THAT(Compiled(calls).lines("setting "), ElementsAre(kMeanings, "nesting = \"0\""));
  EXPECT_THAT(Compiled("function f() { print(1); f() } probe begin { f() }").lines("setting "),
              ElementsAre(kMeanings, "nesting = \"13\""));
}

TEST(Settings, NameTheArchitectureWhoseRegistersAreRead) {
  EXPECT_THAT(Compiled("probe hit { print($register) }").lines("setting "),
              ElementsAre("arch = \"x86_64\"", kMeanings, "nesting = \"0\""));
}

TEST(Refusals, PointAtWhatNeedsRegistersInBegin) {
  const std::string script =
      "function f(n) { return n ? f(n - 1) : __tvm_probe_register(0) } probe begin { print(f(1)) }";
  const Diagnostic error = refusal(script);
  EXPECT_THAT(error.message, HasSubstr("registers of probed code, which 'begin' probes"));
  EXPECT_EQ(error.location.offset, script.find("__tvm"));
  EXPECT_EQ(error.notes.size(), 1U);
}

TEST(Refusals, NameAFrameThatIsTooLarge) {
  std::string writes;
  std::string reads;
  for (int n = 0; n <= TVM_MAX_STRING_REGISTERS; ++n) {
    writes += fmt::format("s{0} = sprint(uid() + {0});", n);
    reads += fmt::format("print(s{});", n);
  }
  const Diagnostic error = refusal("probe begin {" + writes + reads + "}");
  EXPECT_THAT(error.message, HasSubstr("1025 strings at once"));
  EXPECT_TRUE(error.location.known());
}

TEST(Refusals, PointAtABadPattern) {
  const std::string script = "probe begin { print(execname() =~ \"(a\") }";
  EXPECT_EQ(refusal(script).location.offset, script.find('"'));
}

}  // namespace
}  // namespace tapvm::test
