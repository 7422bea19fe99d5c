// SPDX-License-Identifier: GPL-2.0-or-later
// --format=folded and --format=flamegraph, against doc/output.md.

#include <fmt/core.h>

#include <csignal>

#include "loader/base/text.hpp"
#include "loader/output/output.hpp"
#include "loader/output/stacks/frames.hpp"
#include "loader/output/stacks/stack_totals.hpp"
#include "tests/unit/loader/sandbox.hpp"

namespace tapvm::loader {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

class Folding : public Sandbox {
 protected:
  // The text comes a byte at a time.
  std::string fold(std::string_view text, Format format = Format::kFolded) {
    const auto output = open_output({path("out"), {}, format}, messages_);
    for (const char& byte : text) output->take({Print{{&byte, 1}}});
    output->close();
    return read("out");
  }
};

TEST_F(Folding, AddsUpAndSortsFrameByFrame) {
  EXPECT_EQ(fold("a;b 2\na.x 1\nSampling...\na 4\n  indented 5\nmy app;b 0\nbad\xff 1\na;b 3"),
            "a 4\na;b 5\na.x 1\nbad\\xff 1\n");
  EXPECT_EQ(said_, "Sampling...\n  indented 5\n");
}

TEST_F(Folding, ReadsBacktracesWithTheirCountsAfterOrBefore) {
  const std::string one =
      " 0xffffffff81000010 : work+0x10/0x80 [ext4]\n"
      " 0xffffffff81000110 : entry+0x10/0x80 [kernel]\n"
      " 0x7f0000001000 [libc.so.6+0x1000]\n"
      " 0x401000 : main+0x4/0x20 [/bin/app] at app.c:3\n"
      " ... (deeper than MAXBACKTRACE)\n";
  const std::string other = "leaf+0x1 [app]\nmain+0x2 [app]\n";
  const std::string folded =
      "[cut];main;[libc.so.6];entry_[k];work_[k] 3\n[no stack] 9\nmain;leaf 2\n";
  EXPECT_EQ(fold(one + "\t3\n" + other + "\t2\n\t9\n"), folded);
  EXPECT_EQ(fold("\t9\n" + one + "\t3\n\n" + other + "\t2\n"), folded);
  EXPECT_EQ(fold("9\n3\n" + one + "2\n" + other), folded);
  EXPECT_EQ(said_, "");
}

TEST_F(Folding, NoProcessNamePassesForAnotherKindOfLine) {
  const std::string folded = "... (x;main 4\n5 hits;main;f 3\n7 samples;main 3\n";
  EXPECT_EQ(fold("7 samples;main 3\n... (x;main 4\n5 hits;main;f 3\n"), folded);
  EXPECT_EQ(said_, "");
}

TEST_F(Folding, TakesNoSentenceForAStack) {
  EXPECT_EQ(fold("busy on cpu 1\n5 hits on cpu 1\nf+0x1\n2 hits on cpu 0\nf+0x1\n"
                 "90 samples in all\ng+0x1\n3\n[other stacks] 4\n"),
            "[other stacks] 4\nf 7\ng 3\n");
  EXPECT_EQ(said_, "busy on cpu 1\n90 samples in all\n");
  EXPECT_EQ(run(R"(global a probe oneshot { a["my app"] = 1; print_folded("my app", "", "", 2) })",
                "--format=folded"),
            prints("my\\x20app 3\n"));
}

TEST_F(Folding, KeepsOddNamesApart) {
  const char* names = R"(probe oneshot {
    print_folded("\ra", "", "", 1); print_folded("a", "", "", 2); print_folded("a\r", "", "", 3)
    print_folded("\303\251\033\177\n\t", "", "", 4) })";
  for (const char* format : {"--format=text", "--format=folded"}) {
    EXPECT_EQ(run(names, format),
              prints("\\x0da 1\na 2\na\\x0d 3\n\u00e9\\x1b\\x7f\\x0a\\x09 4\n"));
  }
  EXPECT_EQ(run(R"(global a probe oneshot { a["...", "f"] = 1 })", "--format=folded"),
            prints("...;f 1\n"));
}

TEST_F(Folding, GuessesNoCount) {
  EXPECT_EQ(fold("leaf+0x1 [app]\ndone\n7\n"), "");
  EXPECT_THAT(said_, testing::StartsWith("leaf+0x1 [app]\ndone\n7\nWARNING: no samples"));
}

TEST_F(Folding, NamesTheAddressesOfAKey) {
  write(
      "symbols",
      "00000000 A zero\nc0002000 t second.llvm.123\t[module]\nc0001000 T first\nc0001000 T alias\n"
      "c0001800 D data\n");
  KernelFunctions functions(path("symbols"));
  EXPECT_EQ(frames_of_key("0xc0001004 0xc0002008 0xc0001804 0x8000 0xd0000000 ... ", functions),
            "[cut];0xd0000000;0x8000;0xc0001804;second_[k];first_[k]");
  EXPECT_EQ(frames_of_key(" a;b\\\n", functions), R"(\x20a\x3bb\x5c\x0a)");
}

TEST_F(Folding, TakesUnreadArraysAndLeavesTheRestToStandardError) {
  const Outcome outcome = run(R"(global a, t, n, h
    probe oneshot { a["x;y", 7, "f+0x1\ng+0x2\n"] = 3; t["z"] <<< 4; t["z"] <<< 6; n = 1
                    h <<< 10000; print(@hist_log(h)) })",
                              "--format=folded");
  EXPECT_EQ(outcome.out, "x\\x3by;7;g;f 3\nz 10\n");
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("\n 8192 |@"), EndsWith("\nn=1\n")));
}

TEST_F(Folding, RefusesWhatCannotCombine) {
  const char* script = "probe begin { exit() }";
  EXPECT_THAT(run(script, "--format=folded -o out -S 1"), FailsWith("leave out -S"));
  EXPECT_THAT(run(script, "--format=flamegraph -F"), FailsWith("add -o FILE"));
  EXPECT_THAT(run(script, "--format=folded -b"), FailsWith("bulk mode"));
  EXPECT_THAT(sh("tapvm-merge -v --format=folded stpd_cpu0"), FailsWith("leave out -v"));
}

TEST_F(Folding, DrawsAfterAnInterruptAndRefusesToDetachWithoutAFile) {
  const Process process = start_script(
      R"(probe begin { warn("up") } probe timer.s(99) { exit() } probe end { println("a;b 1") })",
      "--format=flamegraph -v");
  await_text(process.err, "starting run");
  ::kill(process.pid, SIGQUIT);
  await_text(process.err, "staying attached");
  ::kill(process.pid, SIGINT);
  EXPECT_THAT(finish(process).out, AllOf(HasSubstr("<title>b: 1 (100.00%)"), EndsWith("</svg>\n")));
}

TEST_F(Folding, SaysSoWhenThereAreNoSamples) {
  EXPECT_THAT(run("probe begin { exit() }", "--format=flamegraph -o none.svg").err,
              HasSubstr("WARNING: no samples"));
  EXPECT_THAT(read("none.svg"), HasSubstr(">No samples"));
}

TEST_F(Folding, ReadsNoTextBesideTypedStacks) {
  for (const char* stacks :
       {R"(a["f"] = 3)", R"(a["f"] <<< 3)", R"(print_folded("f", "", "", 3))"}) {
    const std::string script =
        fmt::format(R"(global a probe oneshot {{ {}; printf("elapsed_ms %d\n", 5000) }})", stacks);
    EXPECT_EQ(run(script, "--format=folded -w"), (Outcome{0, "f 3\n", "elapsed_ms 5000\n"}));
    run(script, "-F -m kept -w");
    EXPECT_EQ(sh("tapvm-run -A kept --format=folded"), (Outcome{0, "f 3\n", "elapsed_ms 5000\n"}));
  }
  // None of these globals could be a stack.
  EXPECT_EQ(run(R"(global n, s, t probe oneshot { n = 1; s[1] = "x"; t[1] = 0; println("f;g 2") })",
                "--format=folded")
                .out,
            "f;g 2\n");
}

TEST_F(Folding, KeepsAnArrayWhoseFormatTheScriptUsesToo) {
  EXPECT_EQ(
      run(R"(global a probe oneshot { a["f"] = 3; printf("a[\"%s\"]=%d\n", ctime(0), target()) })",
          "--format=folded"),
      (Outcome{0, "f 3\n", "a[\"Thu Jan  1 00:00:00 1970\"]=0\n"}));
}

// Together they would take about 130 MB.
constexpr char kManyStacks[] = R"(probe oneshot {
  for (i = 0; i < 400000; i++) printf("main;%0200d;f 2\n", i * 7919 % 400000)
  println("main;", sprintf("%0200d", 0), ";f 1") })";

TEST_F(Folding, AddsUpMoreStacksThanMemoryHolds) {
  run(kManyStacks, "-p4 -m many -DMAXACTION_INTERRUPTIBLE=9999999");
  const std::string limited = "ulimit -d 60000; tapvm-run many.tvm ";
  EXPECT_EQ(sh(limited + "--format=folded -o out"), prints(""));
  EXPECT_EQ(sh("LC_ALL=C sort -cu out && awk '{ n += $2 } END { print NR, n }' out; head -1 out | "
               "tail -c 6"),
            prints("400000 800001\n0;f 3\n"));
  EXPECT_EQ(sh(limited + "--format=flamegraph -o out"), prints(""));
  EXPECT_THAT(read("out"),
              testing::ContainsRegex("A total of 800,001 over [0-9.]+ seconds, in 400,000 stacks"));

  EXPECT_THAT(sh("export TMPDIR=absent; " + limited + "--format=folded -o out").err,
              HasSubstr("stacks as [other stacks]: cannot create absent/"));
  EXPECT_EQ(sh("awk '{ n += $NF } END { print n }' out; grep -c other out"), prints("800001\n1\n"));
}

TEST(StackTotals, MergesAnyNumberOfRuns) {
  StackTotals totals(1);
  std::map<std::string, std::uint64_t, StackOrder> expected;
  for (unsigned i = 1; i < 1000; ++i) {
    const std::string stack = fmt::format("{}{}{}", i % 7, i % 2 == 0 ? ';' : '.', i % 31);
    totals.add(stack, i);
    expected[stack] += i;
  }
  std::vector<std::pair<const std::string, std::uint64_t>> found;
  totals.for_each(
      [&](std::string_view stack, std::uint64_t weight) { found.emplace_back(stack, weight); });
  EXPECT_THAT(found, testing::ElementsAreArray(expected));
}

using FlameGraph = Folding;

TEST_F(FlameGraph, PlacesEachFrameOnItsCaller) {
  const std::string svg = fold("a 10000\na;b_[k] 20000\na.x;b 9999\ntiny 1\n", Format::kFlameGraph);
  for (
      const char* box : {
          R"(x="0.0000%" y="36" width="100.0000%" height="18" data-start="0" data-weight="40000"><title>all: 40,000)",
          R"(x="0.0000%" y="18" width="75.0000%" height="18" data-start="0" data-weight="30000"><title>a: )",
          R"(x="25.0000%" y="0" width="50.0000%" height="18" data-start="10000" data-weight="20000"><title>b [kernel]: 20,000 (50.00%))",
          R"(x="75.0000%" y="0" width="24.9975%" height="18" data-start="30000" data-weight="9999"><title>b: )",
      }) {
    EXPECT_THAT(svg, HasSubstr(box));
  }
  EXPECT_THAT(svg, Not(HasSubstr("tiny")));
}

TEST_F(FlameGraph, KeepsNamesText) {
  EXPECT_THAT(fold("<script>&]]>\\x3b\\x0a\uffff 1\n", Format::kFlameGraph),
              HasSubstr(R"(>&lt;script&gt;&amp;]]&gt;;\x0a\xef\xbf\xbf</text>)"));
}

}  // namespace
}  // namespace tapvm::loader
