// SPDX-License-Identifier: GPL-2.0-or-later
// Timelines, pprof's rules, reports on a terminal, and looking at detached sessions.

#include <fmt/core.h>
#include <unistd.h>

#include <fstream>

#include "bytecode/format/placed_stack.h"
#include "loader/stacks/perf_map.hpp"
#include "tests/unit/loader/sandbox.hpp"

namespace tapvm::loader {
namespace {

using testing::HasSubstr;
using testing::Not;

using Timeline = Sandbox;
using Pprof = Sandbox;
using TimedReports = Sandbox;
using DetachedSessions = Sandbox;
using PerfMaps = Sandbox;

constexpr char kMarks[] = R"(probe oneshot {
  print_record("timeline", "kind", "slice", "name", "a\"b", "time_ns", 1500, "value", 2001,
               "pid", 7, "tid", 8, "thread", "worker")
  timeline_cpu_counter(3, "load", -4)
  println("beside") })";

TEST_F(Timeline, HasSlicesOnThreadsAndCountersOnCpus) {
  const Outcome outcome = run(kMarks, "--format=timeline");
  EXPECT_EQ(outcome.err, "beside\n");
  for (const char* part :
       {R"({"ph":"X","pid":7,"tid":8,"ts":1.500,"name":"a\"b","cat":"tapvm","dur":2.001})",
        R"("pid":7,"tid":8,"name":"thread_name","args":{"name":"worker"})",
        R"("name":"process_name","args":{"name":"CPUs"})",
        R"x("name":"load (CPU 3)","args":{"value":-4})x"}) {
    EXPECT_THAT(outcome.out, HasSubstr(part));
  }
  EXPECT_THAT(outcome.out, testing::EndsWith("}\n]}\n"));
}

TEST_F(Timeline, IsWholeEvenIfNothingIsMarked) {
  const Outcome outcome = run("probe oneshot { println(output_format()) }", "--format=timeline");
  EXPECT_EQ(outcome.out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n\n]}\n");
  EXPECT_THAT(outcome.err, testing::StartsWith("timeline\nWARNING: the timeline is empty"));
  EXPECT_THAT(run(kMarks, "--format=timeline -o out -S 1"), FailsWith("cannot divide a timeline"));
}

TEST_F(Pprof, IsGzippedAndHasItsUnits) {
  run(R"(probe oneshot { describe_stacks("Held memory", "bytes"); print_folded("a;b", "", "", 5) })",
      "--format=pprof -o out");
  const std::string profile = sh("gzip -dc out").out;
  for (const char* text : {"\x32\x0bheld_memory",
                           "\x32\x05"
                           "bytes",
                           "\x32\x03"
                           "a;b"}) {
    EXPECT_THAT(profile, HasSubstr(text));
  }
}

TEST_F(Pprof, IsReadBackWholeOrNotAtAll) {
  run(R"(global a probe oneshot { a["x;y", "\xff", 3] = 7; a["x;y", "z", 3] = 1 })",
      "--format=pprof -o out");
  EXPECT_EQ(sh("tapvm --symbolize out"), prints("x\\x3by;\\xff;3 7\nx\\x3by;z;3 1\n"));
  write("kept", "as it was");
  EXPECT_THAT(sh("gzip -dc out | head -c 20 > cut; tapvm --symbolize cut -o kept"),
              FailsWith("cut is not a whole pprof profile"));
  EXPECT_THAT(sh("tapvm --symbolize out nowhere -o kept"), FailsWith("nowhere: No such file"));
  EXPECT_EQ(read("kept"), "as it was");
}

TEST_F(TimedReports, TakeEachOthersPlaceOnATerminalAndOnlyTheLastIsWhole) {
  write("top.stp", R"(probe oneshot {
    for (last = 0; last < 2; last++) {
      print_report_time(last)
      for (row = 0; row < 9; row++) printf("row %d of report %d\n", row, last)
    } })");
  const std::string shown =
      sh(R"(TERM=xterm script -qec 'stty rows 6 cols 16; tapvm top.stp' /dev/null)").out;
  EXPECT_THAT(shown, testing::StartsWith("\033[H\033[J"));
  EXPECT_THAT(shown, HasSubstr("row 2 of report \r\n...\r\n\033[H\033[J"));
  EXPECT_THAT(shown, testing::EndsWith("row 8 of report 1\r\n"));
  EXPECT_THAT(sh("tapvm top.stp").out, Not(HasSubstr("\033")));
}

TEST_F(DetachedSessions, CanBeListedAndDumpedAndStayAsTheyWere) {
  run(R"(probe begin { println("early") } probe end { println("late") })", "-F -m going");
  run(R"(probe oneshot { println("done") })", "-F -m gone");
  await([&] { return sh("tapvm-run --list").out == "going  running\ngone   ended\n"; });
  await([&] { return sh("tapvm-run --dump going") == prints("early\n"); });
  for (int time = 0; time < 2; ++time) {
    EXPECT_EQ(sh("tapvm-run --dump going"), prints("early\n"));
    EXPECT_EQ(sh("tapvm-run --dump gone"), prints("done\n"));
  }
  EXPECT_THAT(sh("tapvm-run --list --format=json").out,
              HasSubstr(R"({"type":"session","name":"going","state":"running"})"));
  EXPECT_THAT(sh("tapvm-run --dump other"), FailsWith("yours are: going, gone"));
  EXPECT_EQ(sh("tapvm-run -d '*' && tapvm-run --list"), prints(""));
}

TEST_F(PerfMaps, GiveTheLatestNameAndReadOn) {
  write("map", "1000 100 old\r\nnonsense\n0x1080 0x20 new one\n2000 10 unfini");
  PerfMap map(path("map"), ::geteuid());
  EXPECT_FALSE(map.function_at(0x1000));
  EXPECT_EQ(map.function_at(0x109f).value().name, "new one");
  EXPECT_FALSE(map.function_at(0x10a0));
  EXPECT_FALSE(map.function_at(0x2000));
  std::ofstream(path("map"), std::ios::app) << "shed\n";
  EXPECT_EQ(map.function_at(0x2000).value().name, "unfinished");

  ASSERT_EQ(sh("ln -s map link").status, 0);
  EXPECT_FALSE(PerfMap(path("link"), ::geteuid()).function_at(0x2000));
}

TEST(PlacedStacks, HoldNoNulAndComeBackAsTheyWere) {
  const tvm_placed_frame frames[] = {{0x7f0000001234, 1, 0x1234, false},
                                     {0x7f0000000000, 1, 0, true},
                                     {0x1000, 40000, 0x5000, false},
                                     {UINT64_MAX, 0, UINT32_MAX, false}};
  std::string bytes(64, '\0');
  tvm_placed_writer writer = tvm_start_placed(bytes.data(), 64, true);
  for (const tvm_placed_frame& frame : frames) ASSERT_TRUE(tvm_add_placed(&writer, &frame));
  const u32 size = tvm_finish_placed(&writer, TVM_USER_ASTRAY);
  EXPECT_EQ(bytes.find('\0'), size);

  tvm_placed_reader reader = tvm_open_placed({bytes.data(), size});
  EXPECT_EQ(reader.ending, TVM_USER_ASTRAY);
  const auto text = [](const tvm_placed_frame& it) {
    return fmt::format("{:x} {} {:x} {}", it.address, it.file, it.offset, it.guessed);
  };
  for (const tvm_placed_frame& frame : frames) {
    ASSERT_TRUE(tvm_next_placed(&reader));
    EXPECT_EQ(text(reader.frame), text(frame));
  }
  EXPECT_FALSE(tvm_next_placed(&reader));
}

}  // namespace
}  // namespace tapvm::loader
