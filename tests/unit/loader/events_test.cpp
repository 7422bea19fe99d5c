// SPDX-License-Identifier: GPL-2.0-or-later
// Input probes, system(), switch_file() and speculation, and what the compiler refuses of events.

#include <fcntl.h>
#include <fmt/core.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "loader/base/descriptor.hpp"
#include "tests/unit/loader/sandbox.hpp"

namespace tapvm::loader {
namespace {

using testing::HasSubstr;
using Events = Sandbox;

TEST_F(Events, InputComesByCharacterAndByLineInTheScriptsOrder) {
  write("in", std::string("a\nb\0c\nlast", 10));
  const char* script = R"(
      probe input.line { printf("<%s>", line); if (line == "last") exit() }
      probe input.char { printf("[%s]", char) })";
  EXPECT_EQ(run(script, "< in"), prints("[a]<a\n>[\n][b][][c]<b>[\n][l][a][s][t]<last>"));
}

TEST_F(Events, LongInputIsWholeAndALongLineIsReportedAsCut) {
  write("in", numbered_lines(0, 20000) + std::string(40, 'x') + "\n");
  const Outcome outcome =
      run("probe input.line { print(line); if (!isdigit(line)) exit() }", "-DMAXSTRINGLEN=32 < in");
  EXPECT_EQ(outcome.out, numbered_lines(0, 20000) + std::string(31, 'x'));
  EXPECT_THAT(outcome.err, HasSubstr("cut 1 string"));
}

TEST_F(Events, TheEndOfInputDoesNotEndTheScript) {
  EXPECT_EQ(run("probe input.line { print(line) } probe timer.ms(50) { println(1); exit() }",
                "< /dev/null"),
            prints("1\n"));
}

TEST_F(Events, ATerminalGivesSingleKeysAndIsPutBack) {
  const Descriptor terminal(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  ASSERT_EQ(::unlockpt(terminal.get()), 0);
  const auto modes = [&] {
    termios settings{};
    ::tcgetattr(terminal.get(), &settings);
    return settings.c_lflag & (ICANON | ECHO);
  };
  const Process process = start_script("probe input.char { print(char); exit() }",
                                       fmt::format("< {}", ::ptsname(terminal.get())));
  await([&] { return modes() == 0; });
  write_all(terminal.get(), "k", "the terminal");
  EXPECT_EQ(finish(process), prints("k"));
  EXPECT_EQ(modes(), tcflag_t{ICANON | ECHO});
}

TEST_F(Events, ACommandRunsAfterEarlierOutputWhileTheScriptGoesOn) {
  const Process process = start_script(R"(probe begin { println(1); system("echo 2") }
                                          probe end { system("echo 3 > ended") })");
  await_text(process.out, "1\n2\n");
  ::kill(process.pid, SIGTERM);
  EXPECT_EQ(finish(process), prints("1\n2\n"));
  await_text("ended", "3\n");
}

TEST_F(Events, QuotedTextStaysOneWord) {
  const std::string text = "-a 'b' \"c\" $(echo d) `e` \\ ;\n*";
  write("in", text);
  const char* script = R"(global all
      probe input.char {
        all .= char
        if (char == "*") { system("printf %s " . shell_quoted(all) . " > out"); exit() }
      })";
  EXPECT_EQ(run(script, "< in"), prints(""));
  await([&] { return read("out") == text; });
}

TEST_F(Events, ACommandThatMayBeCutIsNotRun) {
  const Outcome outcome =
      run(R"(probe oneshot { word = "0123456789"; system("echo " . word . word . word) })",
          "-DMAXSTRINGLEN=32 | cat");
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, HasSubstr("did not run a command that fills a string"));
}

TEST_F(Events, CommandsBeyondTheQueueAreCounted) {
  const Outcome outcome =
      run(R"(probe begin { exit() } probe end { for (i = 0; i < 1030; i++) system("echo") })",
          "| wc -l");
  EXPECT_EQ(outcome.out, "1024\n");
  EXPECT_THAT(outcome.err, HasSubstr("system() dropped 6 commands"));
}

TEST_F(Events, SwitchingFilesKeepsItsPlaceInTheOutput) {
  const char* script = "probe oneshot { print(1); switch_file(); print(2) }";
  EXPECT_EQ(run(script), prints("12"));
  EXPECT_EQ(run(script, "-o f"), prints(""));
  EXPECT_EQ(read("f") + " " + read("f.1"), "1 2");
}

TEST_F(Events, TheSessionHasAName) {
  const char* script = "probe oneshot { print(module_name()) }";
  EXPECT_EQ(run(script, "-m disk.v2"), prints("disk_v2"));
  const Process process = start_script(script);
  EXPECT_EQ(finish(process), prints(fmt::format("tapvm_{}", process.pid)));
}

TEST_F(Events, SpeculationKeepsBuffersApartAndFreesThem) {
  const char* script = R"(probe oneshot {
      a = speculation(); b = speculation()
      for (round = 0; round < 3; round++) {
        speculate(a, "a"); speculate(b, "b"); speculate(a, sprint(round))
        if (round == 1) discard(a) else commit(a)
        commit(a); discard(b); commit(b)
      }
      print(" ", a, b) })";
  EXPECT_EQ(run(script, "-DMAXMAPENTRIES=3"), prints("a0a2 12"));
}

TEST_F(Events, TheCompilerSaysWhatIsWrong) {
  const std::pair<const char*, const char*> cases[] = {
      {R"(probe procfs("../x").read { $value = "" })", "1:14: error: \"../x\" cannot name"},
      {R"(probe procfs("/x").read { $value = "" })", "cannot name a procfs file"},
      {R"(probe procfs("").read { $value = "" })", "cannot name a procfs file"},
      {R"(probe procfs.read.maxsize(0) { $value = "" })", "maxsize(0) is out of range"},
      {R"(probe procfs.umask(01000).read { $value = "" })", "umask(512) is out of range"},
      {R"(probe procfs.write { $value = "" })", "1:22: error: $value holds what was written"},
      {"probe procfs.read { $value++ }", "only = and .= can change it"},
      {"probe procfs.read { $value = 1 }", "string"},
      {"probe procfs.read { $value <<< 1 }", "error: "},
      {R"(probe procfs.read { $other = "" })", "there is no $other here"},
      {"probe procfs.write { print($value->x) }", "no members"},
      {"probe begin { @json_output_data_start }", "prometheus, json_data or procfs read probe"},
      {"probe timer.profile.freq.hz(0) { exit() }", "hz(0) is out of range"},
      {"probe perf.sw.cpu_clock.sample(0) { exit() }", "sample(0) is out of range"},
      {"probe perf.type(2).config(1) { exit() }", "type 2 are not supported"},
      {"probe kernel.data(4098).length(4).write { exit() }", "start at a multiple of 4"},
      {"probe kernel.data(4096).length(9).write { exit() }", "length(9) is out of range"},
  };
  for (const auto& [script, message] : cases) {
    EXPECT_THAT(run(script, "-p3 -a x86_64"), FailsWith(message)) << script;
  }
}

}  // namespace
}  // namespace tapvm::loader
