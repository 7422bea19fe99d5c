// SPDX-License-Identifier: GPL-2.0-or-later
// The optimizer does work once, and only on the paths that want it.
#include <gmock/gmock.h>

#include "tests/unit/backend/compiled.hpp"

namespace tapvm::test {
namespace {

constexpr const char* kAround = R"(
  global a, g
  function change_a(n) { if (n) change_a(n - 1); a[n] = 1 }
  probe end { a[0] = g = 1; print(a[0], g) })";

std::string handler(const std::string& body) {
  return Compiled("probe hit {" + body + "}" + kAround).code();
}

int count_in(const std::string& body, const std::string& word) {
  const std::string code = handler(body);
  int count = 0;
  for (std::size_t at = 0; (at = code.find(word, at)) != std::string::npos; ++at) ++count;
  return count;
}

bool precedes(const std::string& body, const std::string& first, const std::string& second) {
  const std::string code = handler(body);
  EXPECT_THAT(code, testing::AllOf(testing::HasSubstr(first), testing::HasSubstr(second)));
  return code.find(first) < code.find(second);
}

TEST(Repeats, ShareTheStartOfAChainOfPointers) {
  EXPECT_EQ(handler("print(kernel_int($memory + 4), kernel_int($memory + 8))"),
            "intr.i r0, probe_register, 5; intr.i r0, read_kernel, r0, 4, 1; "
            "add r1, r0, 4; intr.i r1, read_kernel, r1, 4, 1; "
            "add r0, r0, 8; intr.i r0, read_kernel, r0, 4, 1; print \"%d%d\", r1, r0; ret");
}

TEST(Repeats, ReadMemoryAgainInALoopOrIfTheFirstReadMayNotHaveWorked) {
  EXPECT_EQ(count_in("x = $memory; while ($memory == x) print(1)", "read_kernel"), 2);
  EXPECT_EQ(count_in("if (pid()) print($memory); print($memory)", "read_kernel"), 2);
  EXPECT_EQ(count_in("try { print($memory) } catch { print($memory) }", "read_kernel"), 2);
}

TEST(Repeats, LeaveClocksAndRandomNumbers) {
  EXPECT_EQ(count_in("print(local_clock_ns() - local_clock_ns())", "local_ns"), 2);
  EXPECT_EQ(count_in("print(__tvm_random(), __tvm_random())", "random"), 2);
}

TEST(Repeats, LookAKeyUpOnce) {
  EXPECT_EQ(handler("if (tid() in a) { print(a[tid()], a[tid()]); delete a[tid()] }"),
            "intr.i r0, tid; lock; afind r1, a, r0; jeq r1, 0, @7; avalue r1, a, r1; "
            "print \"%d%d\", r1, r1; adelete a, r0; ret");
  EXPECT_EQ(count_in("foreach (k in a) print(a[k])", "avalue"), 1);
}

TEST(Repeats, LookAgainOnceTheArrayOrTheKeyMayHaveChanged) {
  for (const std::string change : {"delete a[2]", "a[2]++", "change_a(pid())", "k++"}) {
    EXPECT_EQ(count_in("k = tid(); if (k in a) { " + change + "; print(a[k]) }", "aget"), 1)
        << change;
  }
  EXPECT_EQ(count_in("if (1 in a) while (pid()) { print(a[1]); delete a }", "aget"), 1);
  EXPECT_EQ(count_in("foreach (k in a) { k++; print(a[k]) }", "aget"), 1);
  EXPECT_EQ(count_in("print(g); g += 2; print(g)", "gload"), 2);
}

TEST(Repeats, TurnAStoreOfASumIntoAnAddition) {
  EXPECT_EQ(handler("a[tid()] = pid() + a[tid()]"),
            "intr.i r0, tid; intr.i r1, pid; lock; aadd a, r1, r0; ret");
  EXPECT_EQ(count_in("a[tid()] = a[pid()] + 1", "aadd"), 0);
  EXPECT_EQ(count_in("x = a[1]; delete a; a[1] = x + 1", "aadd"), 0);
}

TEST(Postponing, MovesWorkBehindATestThatReturns) {
  EXPECT_EQ(handler("s = sprint(uid()); if (pid() != 1) next; print(s)"),
            "intr.i r0, pid; jeq r0, 1, @3; ret; intr.i r0, uid; format s0, \"%d\", r0; "
            "print \"%s\", s0; ret");
  EXPECT_TRUE(precedes("s = user_string(uid(), \"?\"); if (pid() == 1 || tid() in a) print(s)",
                       "afind", "user_string"));
}

TEST(Postponing, MovesWorkIntoTheOnlyArmThatWantsIt) {
  EXPECT_TRUE(precedes("s = execname(); if (pid() == 1) print(s); g++", "jne", "execname"));
  EXPECT_TRUE(precedes("s = execname(); if (pid() == 1) print(s); print(s)", "execname", "jne"));
}

TEST(Postponing, LeavesWhatCanFailOrDependsOnItsMoment) {
  for (const auto& [value, word] : {std::pair{"$memory", "read_kernel"},
                                    {"1 / uid()", "div"},
                                    {"local_clock_ns()", "local_ns"},
                                    {"g", "gload"}}) {
    EXPECT_TRUE(precedes("x = " + std::string(value) + "; if (pid() == 1) print(x)", word, "jne"));
  }
}

TEST(Postponing, KeepsWorkAheadOfAChangeToItsInput) {
  EXPECT_TRUE(precedes("x = uid(); y = x * 3; if (pid()) x = $memory; if (x == 1) print(y)", "mul",
                       "read_kernel"));
}

TEST(Postponing, PutsNoOtherErrorBetweenAnErrorAndItsMessage) {
  const std::string code = handler(
      "s = user_string(uid(), \"?\"); try { print($memory); next } catch (e) { print(e, s) }");
  EXPECT_LT(code.find("caught"), code.find("user_string")) << code;
}

}  // namespace
}  // namespace tapvm::test
