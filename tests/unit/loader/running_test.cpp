// SPDX-License-Identifier: GPL-2.0-or-later
// How a script runs and ends: output, errors, signals, its command, and detaching.

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <csignal>

#include "tests/unit/loader/sandbox.hpp"

namespace tapvm::loader {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;
using Running = Sandbox;
using Detaching = Sandbox;

constexpr char kWaits[] = R"(probe begin { println("up") } probe end { println("down") })";
constexpr char kCounts[] =
    R"(global n probe timer.ms(2) { println(n++) } probe end { println("down") })";
constexpr char kFloods[] = "probe begin { for (i = 0; i < 700000; i++) println(i); exit() }";
constexpr char kOneError[] = "WARNING: Number of errors: 1, skipped probes: 0\n";

// Whether `text` is all that kCounts printed.
bool is_whole_count(const std::string& text) {
  const auto lines = static_cast<int>(std::count(text.begin(), text.end(), '\n'));
  return text == numbered_lines(0, lines - 1) + "down\n";
}

TEST_F(Running, PrintsFarMoreThanTheBufferHoldsToASlowReader) {
  EXPECT_EQ(run(kFloods, "-s 1 | { sleep 0.2; cat; }"), prints(numbered_lines(0, 700000)));
}

TEST_F(Running, LocatesAnErrorAndShowsItAfterEarlierOutput) {
  const char* script =
      "probe begin { println(1); println(1 / target()) } probe error { println(2) }";
  const std::string error = "ERROR: division by 0 near operator '/' at <input>:1:37\n";
  EXPECT_EQ(run(script), (Outcome{1, "1\n2\n", error + kOneError}));
  EXPECT_EQ(run(script, "2>&1").out, "1\n" + error + "2\n" + kOneError);
}

TEST_F(Running, BlamesTheScriptForAnErrorInTheLibrary) {
  EXPECT_THAT(run("probe begin {\n println(matched(1)) }").err,
              HasSubstr("near identifier 'matched' at <input>:2:10\n"));
}

TEST_F(Running, SaysWhichLimitToRaiseAndThatWorks) {
  const char* deep =
      "function f(n) { return n ? f(n - 1) + f(0) : 1 } probe oneshot { println(f(50)) }";
  EXPECT_THAT(run(deep), FailsWith("raise it with -DMAXNESTING=N"));
  EXPECT_EQ(run(deep, "-DMAXNESTING=60"), prints("51\n"));
  const char* slow = "probe timer.ms(1) { while (i < 50000) i++; println(i); exit() }";
  EXPECT_THAT(run(slow), FailsWith("a timer may take 10000 actions; -DMAXACTION=N"));
  EXPECT_EQ(run(slow, "-DMAXACTION=10000"), prints("50000\n"));
  EXPECT_EQ(run(slow, "-g --suppress-time-limits"), prints("50000\n"));
  EXPECT_THAT(run(slow, "-DMAXACTION=999999999").err,
              HasSubstr("MAXACTION is lowered from 999999999"));
}

TEST_F(Running, ToleratesErrorsWhenAsked) {
  const char* script = R"(global n probe timer.ms(1) { if (n++) exit() else error("no") }
                          probe end { println("down") })";
  EXPECT_EQ(run(script, "-DMAXERRORS=1"),
            (Outcome{1, "down\n", std::string("ERROR: no\n") + kOneError}));
  EXPECT_EQ(run(script, "--suppress-handler-errors"), (Outcome{0, "down\n", kOneError}));
}

TEST_F(Running, WarnsOnceAndAsText) {
  const char* script = R"(probe oneshot { warn("a\033[2J\n"); warn("b"); warn("a\033[2J\n") })";
  EXPECT_EQ(run(script), (Outcome{0, "", "WARNING: a\\x1b[2J\nWARNING: b\n"}));
  EXPECT_THAT(run(script, "-vv").err, HasSubstr("WARNING: b\nWARNING: a"));
  EXPECT_EQ(run(script, "-w"), prints(""));
}

TEST_F(Running, CountsCutStrings) {
  const Outcome outcome =
      run(R"(probe oneshot { for (i = 0; i < 4; i++) s .= "0123456789"; println(strlen(s)) })",
          "-DMAXSTRINGLEN=32");
  EXPECT_EQ(outcome.out, "31\n");
  EXPECT_THAT(outcome.err, StartsWith("WARNING: cut 1 string to 31 bytes\n"));
}

TEST_F(Running, ReportsHitsAndEndsOnTime) {
  EXPECT_THAT(run("global n probe timer.ms(200) { n++ }", "-t -T 1.1").out,
              ContainsRegex("^n=5\n----- probe hit report: \ntimer.ms.200., .<input>:1:[0-9]+., "
                            "hits: 5, nsecs: [0-9]+min/[0-9]+avg/[0-9]+max"));
}

TEST_F(Running, RunsEndProbesOnEachStopSignal) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    const Process process = start_script(kWaits);
    await_text(process.out, "up");
    ::kill(process.pid, signal);
    EXPECT_EQ(finish(process), prints("up\ndown\n")) << signal;
  }
}

TEST_F(Running, EndsAtOnceOnASecondInterrupt) {
  const Process process = start_script(
      R"(probe begin { println("up") } probe end { println("down"); while (1) gettimeofday_ns() + randint(2) })",
      "-w -g --suppress-time-limits");
  await_text(process.out, "up");
  ::kill(process.pid, SIGINT);
  ::usleep(500'000);
  ::kill(process.pid, SIGINT);
  const Outcome outcome = finish(process);
  EXPECT_EQ(outcome.status, 128 + SIGINT);
  EXPECT_THAT(outcome.err, HasSubstr("ending at once"));
}

TEST_F(Running, EndsCleanlyWhenOutputCannotBeWritten) {
  write("a.stp", R"(probe timer.ms(1) { println("more") } probe end { warn("ended") })");
  const auto ends_for = [](const char* reason) {
    return AllOf(FailsWith(reason), FailsWith("WARNING: ended"));
  };
  EXPECT_THAT(sh("{ tapvm a.stp; echo $? >status; } | head -1; exit $(cat status)"),
              ends_for("cannot write to standard output: Broken pipe"));
  EXPECT_THAT(sh("tapvm a.stp -o /dev/full"), ends_for("/dev/full: No space left"));
  EXPECT_THAT(sh("tapvm a.stp >&-"), ends_for("standard output: Bad file descriptor"));
  EXPECT_THAT(run(kFloods, "-o big --rlimit-fsize=5000"), FailsWith("big: File too large"));
}

TEST_F(Running, RotatesFilesAtWholeLinesAndKeepsTheNewest) {
  EXPECT_EQ(run(kFloods, "-o 'f%%' -S 1,2"), prints(""));
  EXPECT_EQ(sh("ls f*"), prints("f%.3\nf%.4\n"));
  const std::string older = read("f%.3");
  EXPECT_THAT(older.size(), AllOf(testing::Gt(900'000U), testing::Le(1U << 20)));
  EXPECT_THAT(older, EndsWith("\n"));
  EXPECT_TRUE(older + read("f%.4") == numbered_lines(std::stoi(older), 700000));
}

TEST_F(Running, AppendsToAFile) {
  write("f", "old\n");
  EXPECT_EQ(run("probe oneshot { println(1) }", "-o f --append"), prints(""));
  EXPECT_EQ(read("f"), "old\n1\n");
}

TEST_F(Running, AppendsAfterACutLineOnANewOne) {
  write("cut", "whole\nha");
  write("empty", "");
  for (const std::string name : {"cut", "empty", "new"}) {
    EXPECT_EQ(run("probe oneshot { println(1) }", "--append -o " + name), prints(""));
  }
  EXPECT_EQ(sh("cat cut empty new"), prints("whole\nha\n1\n1\n1\n"));
}

TEST_F(Running, AppendsToASeriesAndCountsItsFiles) {
  ASSERT_EQ(sh("mkdir d; cd d; for n in 2 9 10 007 x; do echo $n > f.$n; done").status, 0);
  EXPECT_EQ(run("probe oneshot { println(1) }", "-o d/f -S 1 --append"), prints(""));
  EXPECT_EQ(sh("cat d/f.2 d/f.11"), prints("2\n1\n"));
  EXPECT_EQ(run("probe oneshot { println(3) }", "-o d/f -S 1,3 --append"), prints(""));
  EXPECT_EQ(sh("cd d; grep . f.*"), prints("f.007:007\nf.10:10\nf.11:1\nf.12:3\nf.x:x\n"));
}

TEST_F(Running, SwitchesFileOnASignal) {
  const Process process = start_script(kWaits, "-o f");
  await_text("f", "up");
  ::kill(process.pid, SIGUSR2);
  await([&] { return exists("f.1"); });
  ::kill(process.pid, SIGTERM);
  EXPECT_EQ(finish(process), prints(""));
  EXPECT_EQ(read("f") + "|" + read("f.1"), "up\n|down\n");
}

TEST_F(Running, MakesTheCommandTheTargetAndEndsWithIt) {
  write("me", "#!/bin/sh\necho $$\n");
  for (const std::string command : {"./me", "./m*"}) {
    const Outcome outcome = run("probe end { println(target()) }", "-c '" + command + "'");
    const int pid = std::atoi(outcome.out.c_str());
    EXPECT_EQ(outcome, prints(fmt::format("{0}\n{0}\n", pid)));
  }
  EXPECT_EQ(run("probe oneshot { println(target()) }", "-x 1"), prints("1\n"));
}

TEST_F(Running, FailsWhenTheCommandDoes) {
  EXPECT_EQ(run(kWaits, "-c 'exit 3'"),
            (Outcome{1, "up\ndown\n", "WARNING: Child process exited with status 3\n"}));
  EXPECT_THAT(run(kWaits, "-c 'kill -9 $$; :'"), FailsWith("exited with signal 9 (Killed)"));
}

TEST_F(Running, NeverStartsTheCommandOfAScriptThatFailsToStart) {
  EXPECT_EQ(run(R"(probe begin { error("no") })", "-c 'touch ran' 2>&1 | cat").out,
            std::string("ERROR: no\n") + kOneError);
  EXPECT_FALSE(exists("ran"));
}

TEST_F(Detaching, LosesNothingAcrossDetachingAndAttaching) {
  std::string all;
  Process process = start_script(kCounts, "-m s");
  for (int round = 0; round < 3; ++round) {
    await_text(process.out, "\n");
    ::kill(process.pid, SIGQUIT);
    const Outcome outcome = finish(process);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.err, HasSubstr("To attach: tapvm-run -A s;"));
    all += outcome.out;
    process = start("exec tapvm-run -A s");
  }
  await_text(process.out, "\n");
  EXPECT_THAT(sh("tapvm-run -A s"), FailsWith("another tapvm-run is attached"));
  EXPECT_THAT(sh("tapvm-run -d s"), FailsWith("another tapvm-run is attached"));
  ::kill(process.pid, SIGINT);
  const Outcome last = finish(process);
  EXPECT_EQ(last.status, 0);
  EXPECT_PRED1(is_whole_count, all + last.out);
  EXPECT_EQ(sh("ls run"), prints(""));
}

TEST_F(Detaching, KeepsWhatAnEndedScriptLeftUntilItIsRead) {
  EXPECT_EQ(
      run(R"(probe begin { println("up") } probe timer.ms(1) { error("no") })", "-F -m s").out, "");
  await([&] { return exists("run/s.ended"); });
  EXPECT_THAT(sh("tapvm-run -L s"), FailsWith("already a detached session called s"));
  EXPECT_THAT(sh("tapvm-run -A s >/dev/full"), FailsWith("No space left"));
  EXPECT_EQ(sh("tapvm-run -A s"), (Outcome{1, "up\n", std::string("ERROR: no\n") + kOneError}));
  EXPECT_THAT(sh("tapvm-run -A s"), FailsWith("no detached session called s"));
}

TEST_F(Detaching, KeepsTheNewestOutputAndCountsTheRest) {
  run(kFloods, "-F -m s -s 1");
  await([&] { return exists("run/s.ended"); });
  const Outcome outcome = sh("tapvm-run -A s");
  const int first = std::atoi(outcome.out.c_str());
  EXPECT_TRUE(outcome.out == numbered_lines(first, 700000));
  EXPECT_THAT(outcome.out.size(), AllOf(testing::Gt(900'000U), testing::Le(1U << 20)));
  EXPECT_THAT(outcome.err, HasSubstr(fmt::format("overwrote the oldest {} lines", first)));
}

TEST_F(Detaching, OverwritesNothingWhileAttached) {
  run(R"(probe begin { println("up") } probe end { for (i = 0; i < 700000; i++) println(i) })",
      "-F -m s -s 1");
  const Process process = start("exec tapvm-run -A s");
  await_text(process.out, "up");
  ::kill(process.pid, SIGINT);
  EXPECT_EQ(finish(process), prints("up\n" + numbered_lines(0, 700000)));
}

TEST_F(Detaching, SurvivesItsClient) {
  run(kWaits, "-F -m s");
  const Process process = start("exec tapvm-run -A s");
  await_text(process.out, "up");
  ::kill(process.pid, SIGKILL);
  finish(process);
  EXPECT_EQ(sh("tapvm-run -d s; ls run"), prints(""));
}

TEST_F(Detaching, FailsInTheForegroundIfTheScriptCannotStart) {
  EXPECT_EQ(run(R"(probe begin { println("up"); error("no") })", "-F -m s"),
            (Outcome{1, "up\n", std::string("ERROR: no\n") + kOneError}));
  EXPECT_EQ(sh("ls run"), prints(""));
}

TEST_F(Detaching, ADaemonWritesItsFileAndEndsOnASignal) {
  run(kCounts, "-p4 -m s");
  EXPECT_THAT(sh("tapvm-run -D s"), FailsWith("add -o FILE"));
  const Outcome started = sh("echo $(tapvm-run -D -o f s 3>&1)");
  const pid_t daemon = std::atoi(started.out.c_str());
  ASSERT_GT(daemon, 1);
  await_text("f", "3\n");
  ::kill(daemon, SIGTERM);
  await([&] { return !exists("run/s.socket"); });
  EXPECT_PRED1(is_whole_count, read("f"));
  EXPECT_EQ(sh("ls run"), prints(""));
}

TEST_F(Detaching, RemovingRunsTheEndProbesOfEachSession) {
  run(kWaits, "-p4 -m s");
  EXPECT_EQ(sh("tapvm-run -L s && tapvm-run -L -R s && tapvm-run -L -R -o f s").status, 0);
  EXPECT_THAT(sh("tapvm-run -A t"), FailsWith("yours are: s, s_"));
  EXPECT_EQ(sh("tapvm-run -d '*'; ls run; cat f"), prints("up\ndown\n"));
}

TEST_F(Detaching, IsReachedOnlyByItsOwner) {
  run(kWaits, "-F -m s");
  EXPECT_EQ(sh("stat -c %a run run/s.socket"), prints("700\n600\n"));
  EXPECT_THAT(sh("mkdir -m 755 open; TAPVM_RUN_DIR=open tapvm-run -L s"),
              FailsWith("open is not yours alone"));
}

TEST_F(Running, NotifiesTheServiceManagerOnlyOfAScriptThatStarts) {
  sockaddr_un address{AF_UNIX, {}};
  path("manager").copy(address.sun_path, sizeof address.sun_path - 1);
  const Descriptor manager(::socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0));
  ASSERT_EQ(::bind(manager.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  const std::string start = "NOTIFY_SOCKET=$PWD/manager tapvm --notify -e ";
  char told[16]{};
  EXPECT_THAT(sh(start + "'probe begin { error(\"bad\") }'"), FailsWith("bad"));
  EXPECT_EQ(::recv(manager.get(), told, sizeof told - 1, 0), -1);
  EXPECT_EQ(sh(start + "'probe oneshot { println(1) }'"), prints("1\n"));
  ::recv(manager.get(), told, sizeof told - 1, 0);
  EXPECT_STREQ(told, "READY=1");
  EXPECT_THAT(sh("NOTIFY_SOCKET= tapvm --notify -e 'probe oneshot {}'"), FailsWith("Type=notify"));
}

}  // namespace
}  // namespace tapvm::loader
