// SPDX-License-Identifier: GPL-2.0-or-later
#include <gmock/gmock.h>

#include "tests/unit/backend/compiled.hpp"

namespace tapvm::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

TEST(PackStacks, CountingMakesNoText) {
  EXPECT_EQ(Compiled("global a probe hit { a[backtrace(), execname(), ubacktrace()]++ }").code(),
            "intr.s s0, packed_backtrace; intr.s s1, execname; intr.s s2, packed_user_backtrace; "
            "lock; aadd a, 1, s0, s1, s2; ret");
}

TEST(PackStacks, TheirKeysAreNarrow) {
  EXPECT_THAT(Compiled("global a probe hit { a[1, execname(), backtrace()]++ }").lines("global "),
              ::testing::ElementsAre(HasSubstr("a[int, string, stack]")));
}

TEST(PackStacks, TextIsMadeOnlyOnTheWayThatReadsIt) {
  EXPECT_EQ(
      Compiled("global a probe hit { s = backtrace(); if (!(s in a)) print(s); a[s] = 1 }").code(),
      "intr.s s0, packed_backtrace; lock; afind r0, a, s0; jne r0, 0, @6; "
      "intr.s s1, unpack_stack, s0; print \"%s\", s1; aset a, 1, s0; ret");
}

TEST(PackStacks, WhatIsNeverStoredStaysText) {
  EXPECT_EQ(Compiled("probe hit { print(backtrace()) }").code(),
            "intr.s s0, backtrace; print \"%s\", s0; ret");
}

TEST(PackStacks, AKeyThatMeetsOtherTextStaysText) {
  for (const char* other :
       {"a[\"x\", 1]++", "print([execname(), 1] in a)", "delete a[execname(), *]", "a[g, 1]++",
        "a[backtrace() . \"x\", 1]++", "s = pid() ? backtrace() : \"x\"; a[s, 1]++"}) {
    const Compiled compiled(std::string("global a, g probe hit { a[backtrace(), 2]++ } ") +
                            "probe hit { g = backtrace(); " + other + " }");
    EXPECT_THAT(compiled.code(), Not(HasSubstr("packed"))) << other;
  }
}

TEST(PackStacks, ASliceNamesItsOwnKey) {
  EXPECT_THAT(
      Compiled("global a probe hit { a[backtrace(), execname()]++; delete a[*, \"x\"] }").code(),
      HasSubstr("packed_backtrace"));
}

TEST(PackStacks, TheyPassThroughElementsEntrySlotsAndCalls) {
  const Compiled compiled(
      "global last, a function count(s, n) { if (n) count(s, n - 1); a[s]++ } "
      "probe hit.return { count(@entry(backtrace()), 2); count(last[tid()], 1); count(\"\", 1) } "
      "probe hit { last[tid()] = ubacktrace() } probe end { delete a }");
  EXPECT_THAT(compiled.code("entry"), HasSubstr("packed_backtrace"));
  EXPECT_THAT(compiled.code(), Not(HasSubstr("unpack")));
  EXPECT_THAT(compiled.code("count"), Not(HasSubstr("unpack")));
}

TEST(PackStacks, TheyCompareWithEachOtherPackedAndWithTextAsText) {
  const auto comparing = [](const std::string& other) {
    return Compiled("global a probe hit { s = backtrace(); a[1] = s; print(s < " + other + ") }")
        .code();
  };
  EXPECT_THAT(comparing("\"\""), Not(HasSubstr("unpack")));
  EXPECT_THAT(comparing("s"), Not(HasSubstr("unpack")));
  EXPECT_THAT(comparing("\"0x1\""), HasSubstr("unpack"));
}

TEST(PackStacks, ALoopDoesNotUnpackInEachRound) {
  EXPECT_THAT(Compiled("global a probe hit { s = backtrace(); a[s]++; "
                       "for (i = 0; i < pid(); i++) print(substr(s, i, 1)) }")
                  .code(),
              HasSubstr("intr.s s0, packed_backtrace; intr.s s1, unpack_stack, s0; lock"));
}

}  // namespace
}  // namespace tapvm::test
