// SPDX-License-Identifier: GPL-2.0-or-later
// --format=json, against doc/output.md.

#include "loader/base/json.hpp"

#include <fmt/core.h>

#include <csignal>

#include "loader/base/text.hpp"
#include "tests/unit/loader/sandbox.hpp"

namespace tapvm::loader {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::MatchesRegex;
using testing::StartsWith;

class Json : public Sandbox {
 protected:
  Outcome json(const std::string& script, const std::string& options = "") {
    return run(script, "--format=json " + options);
  }
};

std::string print_line(const std::string& quoted) {
  return R"({"type":"print","text":")" + quoted + "\"}\n";
}

std::string numbered_prints(int first, int end) {
  std::string lines;
  for (int number = first; number < end; ++number)
    lines += print_line(fmt::format("{}\\n", number));
  return lines;
}

TEST(JsonText, EscapesWhatAReaderOrATerminalWouldActOn) {
  EXPECT_EQ(json_string(std::string("\"\\\n\t\r\0\x1b\x7f", 8)),
            R"("\"\\\n\t\u000d\u0000\u001b\u007f")");
  EXPECT_EQ(json_string("\u0085\u2028é€😀"), "\"\\u0085\\u2028é€😀\"");
}

TEST(JsonText, KeepsBytesThatAreNotUtf8) {
  // Overlong, a surrogate, past U+10FFFF, and cut short.
  EXPECT_EQ(JsonObject().text("a", "\xc0\xaf").str(), R"({"a":"\ufffd\ufffd","a_base64":"wK8="})");
  EXPECT_THAT(JsonObject().text("a", "\xed\xa0\x80").str(), EndsWith(R"("a_base64":"7aCA"})"));
  EXPECT_THAT(JsonObject().text("a", "\xf4\x90\x80\x80").str(), EndsWith(R"(:"9JCAgA=="})"));
  EXPECT_EQ(JsonObject().text("a", "x\xe2").str(), R"({"a":"x\ufffd","a_base64":"eOI="})");
}

TEST_F(Json, GivesAnObjectForEachLineHoweverItWasPrinted) {
  const char* script = R"(probe begin { print("a"); printf("%d\nb\n\nc", 1); exit() }
                          probe end { printf("%2b", 0) })";
  const Outcome expected = prints(print_line("a1\\n") + print_line("b\\n") + print_line("\\n") +
                                  print_line("c\\u0000\\u0000"));
  EXPECT_EQ(json(script), expected);
  EXPECT_EQ(json(script, "-u"), expected);
}

TEST_F(Json, CutsAHugeLineBetweenCharacters) {
  std::string first;
  for (int i = 0; i < 21845; ++i) first += "€";
  EXPECT_EQ(json(R"(probe oneshot { for (i = 0; i < 21846; i++) print("€"); println("") })"),
            prints(print_line(first) + print_line("€\\n")));
}

TEST_F(Json, TypesTheDisplayOfGlobals) {
  const Outcome outcome = json(R"(global n, s, a, t, none
    probe oneshot { n = -9223372036854775807 - 1; s = "x"; a["1\xff", 2] = "3"
                    t[7] <<< 1; t[7] <<< 5; if (target()) none <<< 1 })");
  EXPECT_THAT(
      split(outcome.out, "\n"),
      ElementsAre(
          R"({"type":"scalar","name":"n","value":-9223372036854775808,"text":"n=-9223372036854775808\n"})",
          R"({"type":"scalar","name":"s","value":"x","text":"s=\"x\"\n"})",
          StartsWith(
              R"({"type":"array","name":"a","keys":["1\ufffd",2],"keys_base64":["Mf8=",2],"value":"3",)"),
          StartsWith(
              R"({"type":"array","name":"t","keys":[7],"value":{"count":2,"min":1,"max":5,"sum":6,"avg":3},)"),
          StartsWith(R"({"type":"scalar","name":"none","value":{"count":0},)")));
}

TEST_F(Json, KnowsAGlobalByAnyNameAndTakesNoPrintForOne) {
  const std::string name(100, 'g');
  EXPECT_THAT(json(fmt::format("global {0} probe oneshot {{ {0}++ }}", name)).out,
              StartsWith(R"({"type":"scalar","name":")" + name));
  EXPECT_EQ(json(R"(global n probe oneshot { n++; printf("n=%d\n", n + 1) })"),
            prints(print_line("n=2\\n")));
}

TEST_F(Json, TellsAGlobalFromAPrintOfTheSameFormat) {
  const char* script = R"(global n probe oneshot { n = 5; printf("n=%d\n", target()) })";
  const Outcome expected =
      prints(print_line("n=0\\n") + R"({"type":"scalar","name":"n","value":5,"text":"n=5\n"})"
                                    "\n");
  EXPECT_EQ(json(script), expected);
  EXPECT_EQ(json(script, "-u"), expected);
  EXPECT_EQ(json(R"(probe oneshot { printf("printf=%d\n", target()) })"),
            prints(print_line("printf=0\\n")));
}

TEST_F(Json, GivesAHistogramItsKeys) {
  const char* script = R"(global h, other, calls
    function key() { return ++calls }
    probe oneshot { h["a\n", 1] <<< 4; other <<< 1
                    try { print(@hist_log(h["absent", 0])) } catch {}
                    print(@hist_log(h["a\n", key()])); print(@hist_log(other)) })";
  EXPECT_THAT(split(json(script).out, "\n"),
              ElementsAre(StartsWith(R"({"type":"histogram","name":"h","keys":["a\n",1],"scale")"),
                          StartsWith(R"({"type":"histogram","name":"other","scale")")));
  EXPECT_THAT(run(script).out, StartsWith("value |"));
}

TEST_F(Json, GivesTheFramesOfAStack) {
  EXPECT_EQ(
      json(R"(probe oneshot { print_folded("a;b", "", "", 3); print_folded("c", "", "", -1) })"),
      prints(R"({"type":"stack","frames":["a\\x3bb"],"weight":3,"text":"a\\x3bb 3\n"})"
             "\n" +
             print_line("c -1\\n")));
}

TEST_F(Json, GivesEachErrorItsCode) {
  for (const auto& [body, code] : {std::pair{"while (1) {}", "max_action"},
                                   {"println(f(target()))", "max_nesting"},
                                   {"for (i = 0; ; i++) small[i] = small[0] + 1", "array_full"},
                                   {"println(kernel_long(8))", "bad_address"},
                                   {"if (target()) s <<< 1; println(@max(s))", "empty_aggregate"},
                                   {"println(matched(1))", "runtime"},
                                   {R"(error("MAXACTION exceeded"))", "raised"}}) {
    const Outcome outcome = json(
        fmt::format("global small[2], s function f(n) {{ return f(n) + 1 }} probe begin {{ {} }}",
                    body),
        "-w");
    EXPECT_THAT(outcome, FailsWith(fmt::format(R"("code":"{}"}})", code)));
  }
  EXPECT_THAT(json(R"(probe begin { error("MAXACTION exceeded") })").err,
              testing::Not(HasSubstr("hint")));
  EXPECT_THAT(json("probe oneshot { println(1) }", "-o /dev/full"),
              FailsWith(R"("code":"output")"));
  EXPECT_THAT(json("probe oneshot {}", "--wrong"), FailsWith(R"("code":"failed")"));
}

TEST_F(Json, TakesNoLineOfAScriptOrItsNameForADiagnostic) {
  write("a:1:2: error: b.stp", "probe begin { println($1, @cast(0, \"x\\nnote: y\")) }");
  EXPECT_THAT(split(sh("tapvm --format=json 'a:1:2: error: b.stp'").err, "\n"),
              testing::Each(HasSubstr(R"("file":"a:1:2: error: b.stp","line":1,)")));
}

TEST_F(Json, GivesTheBoundsOfBuckets) {
  EXPECT_THAT(
      json(R"(global h probe oneshot { h <<< 1 << 63; h <<< -5; h <<< 0; h <<< 4; h <<< 7
                                       h <<< ~(1 << 63); print(@hist_log(h)) })")
          .out,
      StartsWith(R"({"type":"histogram","name":"h","scale":"log","buckets":[)"
                 R"({"min":-9223372036854775808,"max":-9223372036854775808,"count":1},)"
                 R"({"min":-7,"max":-4,"count":1},{"min":0,"max":0,"count":1},)"
                 R"({"min":4,"max":7,"count":2},)"
                 R"({"min":4611686018427387904,"max":9223372036854775807,"count":1}],"text":")"));
  EXPECT_THAT(json(R"(global h probe oneshot { h <<< 9; h <<< 10; h <<< 39; h <<< 40
                                               print(@hist_linear(h, 10, 30, 10)) })")
                  .out,
              HasSubstr(R"("scale":"linear","buckets":[{"min":null,"max":9,"count":1},)"
                        R"({"min":10,"max":19,"count":1},{"min":30,"max":39,"count":1},)"
                        R"({"min":40,"max":null,"count":1}])"));
}

TEST_F(Json, KeepsAHistogramThatOutgrowsTheBufferInOneObject) {
  const Outcome outcome = json(R"(global h
    probe oneshot { for (i = 0; i <= 1020; i++) h <<< i * 1000000000000
                    print(@hist_linear(h, 0, 1020000000000000, 1000000000000)) })");
  EXPECT_THAT(split(outcome.out, "\n"),
              ElementsAre(testing::AllOf(HasSubstr(R"("text":")" + std::string(11, ' ') + "value"),
                                         HasSubstr(R"(\n1020000000000000 |@)"))));
}

TEST_F(Json, LocatesErrorsOfEveryStage) {
  EXPECT_EQ(json("probe begin {\n prinln(1) }"),
            (Outcome{1, "",
                     R"({"type":"error","message":"unknown function 'prinln'","file":"<input>",)"
                     R"("line":2,"column":2,"hint":"did you mean 'println'?","code":"compile"})"
                     "\n"}));
  EXPECT_THAT(
      json("global a\nglobal a probe begin {}").err,
      MatchesRegex(R"(.*"line":2,.*"notes":\[\{"message":"[^"]+","file":"<input>","line":1,.*)"));
  EXPECT_THAT(
      json("probe begin { println(1 / target()) }"),
      FailsWith(
          R"("file":"<input>","line":1,"column":25,"probe":"begin","code":"division_by_zero"})"));
  EXPECT_THAT(json(R"(probe begin { error("a\nb") })"),
              FailsWith(R"({"type":"error","message":"a\nb","file":"<input>","line":1,)"));
  for (const char* command : {"tapvm --wrong --format json", "tapvm-run --form=json absent.tvm",
                              "tapvm --format=json -e 'probe begin { exit() }' -o no/file"}) {
    EXPECT_THAT(split(sh(command).err, "\n"), ElementsAre(StartsWith(R"({"type":"error",)")));
  }
}

TEST_F(Json, CountsLossesEvenWithoutWarnings) {
  EXPECT_THAT(
      json(R"(probe oneshot { println(sprintf("%40d", target())) })", "-w -DMAXSTRINGLEN=16").err,
      StartsWith(R"({"type":"loss","message":"cut 1 string to 15 bytes",)"
                 R"("cause":"string_cut","count":1,"hint":)"));
  EXPECT_THAT(json("probe oneshot { println(user_int(16), user_long(24)) }", "-w").err,
              StartsWith(R"({"type":"loss","message":"could not read 2 values",)"
                         R"("cause":"value_unread","count":2,"hint":)"));
}

TEST_F(Json, ReportsTiming) {
  EXPECT_THAT(json("probe begin { exit() }", "-t").out,
              MatchesRegex(R"(\{"type":"timing","probe":"begin","from":"begin","file":"<input>",)"
                           R"("line":1,"column":[0-9]+,"hits":1,"min_ns":[0-9]+,"avg_ns":[0-9]+,)"
                           R"("max_ns":[0-9]+,"engine":"interpreter"\}.)"));
}

TEST_F(Json, KeepsOtherProgramsOutOfTheStream) {
  EXPECT_EQ(json("probe end { println(1) }", "-c 'echo noise'"),
            (Outcome{0, numbered_prints(1, 2), "noise\n"}));
  const Process process = start_script(
      R"(probe begin { system("echo noise") } probe timer.s(99) { println(1) })", "--format=json");
  await_text(process.err, "noise\n");
  ::kill(process.pid, SIGINT);
  EXPECT_EQ(finish(process), (Outcome{0, "", "noise\n"}));
}

TEST_F(Json, RotatesByWholeLines) {
  EXPECT_EQ(json("probe oneshot { for (i = 0; i < 50000; i++) println(i) }", "-o out -S 1"),
            prints(""));
  EXPECT_THAT(read("out.0"), EndsWith("}\n"));
  EXPECT_LE(read("out.0").size(), 1U << 20);
  EXPECT_TRUE(read("out.0") + read("out.1") == numbered_prints(0, 50000));
}

TEST_F(Json, ServesADetachedSessionWhicheverSideAskedForIt) {
  const char* script = R"(probe oneshot { println(1) } probe end { warn("w") })";
  EXPECT_THAT(json(script, "-F -m one").out,
              MatchesRegex(R"(\{"type":"detached","name":"one","pid":[0-9]+\}.)"));
  EXPECT_EQ(sh("tapvm-run -A one --format=json"),
            (Outcome{0, numbered_prints(1, 2), "{\"type\":\"warning\",\"message\":\"w\"}\n"}));
  EXPECT_EQ(run(script, "-F -m two").status, 0);
  EXPECT_EQ(sh("tapvm-run -A two --format=json"),
            (Outcome{0, numbered_prints(1, 2), "{\"type\":\"warning\",\"message\":\"w\"}\n"}));
}

TEST_F(Json, OverwritesABacklogByWholeLinesAndCountsThem) {
  json("probe oneshot { for (i = 0; i < 200000; i++) println(i) }", "-s 1 -F -m full");
  await([&] { return exists("run/full.ended"); });
  const Outcome outcome = sh("tapvm-run -A full");
  const int lost = 200000 - static_cast<int>(split(outcome.out, "\n").size());
  EXPECT_THAT(outcome.err,
              HasSubstr(fmt::format(R"("cause":"output_overwritten","count":{},)", lost)));
  EXPECT_TRUE(outcome.out == numbered_prints(lost, 200000));
}

TEST_F(Json, ComesToBulkFilesWhenTheyAreMerged) {
  EXPECT_THAT(json("probe oneshot { println(1) }", "-b"),
              FailsWith("give --format to tapvm-merge"));
  run("probe oneshot { println(1) }", "-b");
  EXPECT_EQ(sh("tapvm-merge --format=json stpd_cpu0"), prints(numbered_prints(1, 2)));
}

TEST_F(Json, NeedsNoRecompiling) {
  run("global a probe oneshot { a[1] = 2 }", "-p4 -m made");
  EXPECT_THAT(split(sh("tapvm-run --format=json made.tvm").out, "\n"),
              ElementsAre(StartsWith(R"({"type":"array","name":"a","keys":[1],"value":2,)")));
  EXPECT_THAT(sh("tapvm-run --format=xml made.tvm"),
              FailsWith("text, json, folded, flamegraph, pprof or timeline"));
}

}  // namespace
}  // namespace tapvm::loader
