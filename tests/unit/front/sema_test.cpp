// SPDX-License-Identifier: GPL-2.0-or-later
#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <set>

#include "compiler/library/builtin.hpp"
#include "compiler/library/library.hpp"
#include "tests/unit/front/support.hpp"

namespace tapvm::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

std::string warnings(const std::string& script, const CompileOptions& options = {}) {
  const CompileResult result = run(Goal::kElaborate, script, options);
  EXPECT_TRUE(result.ok) << result.messages();
  return result.messages();
}

TEST(Types, FlowThroughCallsArraysAndLoops) {
  EXPECT_THAT(elaborated(R"(global a%[5], s function id(x) { return x } function note(v) { s <<< v }
      probe begin { a[id("k"), 1] = "v"; foreach (v = [k, n] in a) note(n); print(@sum(s)) })"),
              StartsWith("# globals a%[5]:string [string, long] s:stats # functions "
                         "id:string (x:string) { return x; } note:unknown (v:long)"));
}

TEST(Types, EveryPrintGetsAFormat) {
  EXPECT_EQ(
      elaborated(R"(probe begin { println(1, "%", "a"); printdln("|", 1, sprint(2)) })"),
      R"(# probes begin { printf("%d%sa\n", 1, "%"); printf("%d|%s\n", 1, sprintf("%d", 2)); })");
  EXPECT_THAT(elaborated("probe begin { print(print(1)) }"), HasSubstr(R"((printf("%d", 1), 0))"));
}

TEST(Types, Refusals) {
  expect_refused(
      Goal::kElaborate,
      {{R"(probe begin { x = 1; print(x); x = "a" })", "1:19: note: the type long comes from here"},
       {R"(probe begin { printf("%s\n", 32) })", "1:30: error: type mismatch"},
       {R"(probe begin { print(strlen(1)) })", "t.stp:1:28: error: type mismatch"},
       {R"(probe begin { printf("%*d", 1) })", "takes 2 value(s), but printf gives it 1"},
       {R"(probe begin { printf("%f", 1) })", "1:22: error: invalid format"},
       {"probe begin { printf(x) }", "must be a string literal"},
       {"probe begin { print(x) }", "cannot tell whether 'x' holds longs or strings"},
       {"function f() { print(1) } probe begin { x = f(); print(x) }", "'f' yields no value"},
       {R"(function f() { next } function f() { return "" } probe begin { print(f() + 1) })",
        "type mismatch"},
       {"global a probe begin { a[1] = 1; a = 2 }", "note: but here as an array with 1 key"},
       {"global a% probe begin { a = 2 }", "declared as an array"},
       {"global a probe begin { a[1,2,3,4,5,6,7,8,9,10] = 2 }", "at most 9 keys"},
       {"global a probe begin { a[*] = 2 }", "'*' can be a key only in"},
       {"probe begin { a[1] = 2 }", "global a"},
       {"probe begin { a <<< 2 }", "used as an aggregate, but is not a global"},
       {"probe begin { 1 = 2 }", "expected a variable"},
       {"global a probe begin { a <<< 1; print(a) }", "used here as a plain value"},
       {"global a probe begin { a[1] <<< 1; foreach (v = k in a) print(k) }", "plain value"},
       {"global a probe begin { print(@hist_log(a), 1) }", "a histogram is not a value"},
       {"global a probe begin { print(@hist_log(a)) print(@hist_linear(a, 0, 9, 1)) }",
        "only one kind of histogram"},
       {"global a probe begin { print(@hist_linear(a, 0, 9999, 1)) }", "limit of 1024 buckets"},
       {"global a probe begin { print(@hist_linear(a, 0, 9, 0)) }", "a step above 0"}});
}

TEST(Names, Refusals) {
  expect_refused(
      Goal::kElaborate,
      {{"probe begin { print(execnmae()) }", "did you mean 'execname'?"},
       {"probe begin { prinltn(1) }", "did you mean 'println'?"},
       {"probe begin { whlie (1) exit() }", "did you mean 'while'?"},
       {"probe hotspot.begin { exit() }", "'hotspot' probes are not supported"},
       {"probe a = begin { length = 1 } probe a { print(lenght) }", "did you mean 'length'?"},
       {"probe begin { print(pid(1)) }", "takes 0 argument(s), not 1"},
       {"global a, a probe begin { a++ }", "declared twice"},
       {"probe begin { print($x) }", "there is no '$x' here"},
       {"probe begin { $x = 1 }", "there is no '$x' here"},
       {"function f() %{ %} probe begin { f() }", "embedded C needs guru mode"},
       {"%{ %} probe begin { print(1) }", "embedded C needs guru mode"},
       {"global a probe begin { foreach (k in a) a[k + 1] = 1 }", "changes 'a' inside a foreach"},
       {"global a function g() { delete a } function f() { g() } "
        "probe begin { a[1] = 1; foreach (k in a) f() }",
        "'f' changes 'a' inside a foreach"}});
}

TEST(Names, TheUsersFunctionWinsAndNextReachesTheLibrarys) {
  EXPECT_THAT(elaborated("function pid() { return 7 } probe begin { print(pid()) }"),
              Not(HasSubstr("__tvm_pid")));
  EXPECT_THAT(elaborated("function pid() { next } probe begin { print(pid()) }"),
              HasSubstr("__tvm_pid"));
}

TEST(Names, NextPassesTheOriginalArgumentsByPriority) {
  EXPECT_THAT(elaborated("function f(x):2 { print(x); next } function f(y):1 { print(++y); next }"
                         "probe begin { f(1) }"),
              HasSubstr(R"({ __argument1 = y; printf("%d", ++y); { f(__argument1); return; } } )"
                        R"(f:unknown (x:long) { printf("%d", x); )"
                        R"(__tvm_error("all functions exhausted"); })"));
}

TEST(Names, UserGlobalsDoNotCaptureTheTapsetsLocals) {
  std::string globals;
  for (char c = 'a'; c <= 'z'; ++c) globals += std::string("global ") + c + "[1] ";
  EXPECT_EQ(warnings(globals + "global days[1], year[1] probe begin { print(ctime(0)) }"), "");
}

TEST(Elision, UnusedCodeGoesWithAWarning) {
  const std::string script =
      "function f() { return 1 } "
      "probe begin { a = $gone; b = a . b; if (f()) c = b; 1 / 0; d = print(1) }";
  EXPECT_EQ(elaborated(script), R"(# probes begin { printf("%d", 1); })");
  EXPECT_THAT(warnings(script),
              HasSubstr("1:41: warning: the value assigned to 'a' is never used"));
  EXPECT_THAT(warnings(script), HasSubstr("1:81: warning: this expression has no effect"));
}

TEST(Elision, KeepsEffectsUnderTheirConditions) {
  EXPECT_THAT(elaborated("global g probe begin { x = g ? g++ : 0; g || (y = 2); print(y) }"),
              HasSubstr("{ if (g) { g++; } if (g) { } else { y = 2; } printf"));
}

TEST(Elision, OptionsDecideWhatIsKeptAndSaid) {
  const std::string script = "probe begin { x = 1 / 0; print(1) }";
  CompileOptions options;
  options.warnings_are_errors = true;
  EXPECT_THAT(elaborated(script, options), HasSubstr("error: the value assigned to 'x'"));
  options.suppress_warnings = true;
  EXPECT_EQ(warnings(script, options), "");
  options.optimize = false;
  EXPECT_THAT(elaborated(script, options), HasSubstr("x = 1 / 0;"));
}

TEST(Elision, WarnsOfWhatIsNeverAssigned) {
  EXPECT_THAT(warnings("global count probe begin { print(count++, cuont + 1) }"),
              HasSubstr("did you mean 'count'?"));
  EXPECT_THAT(warnings("global g probe begin { print(g + 1) }"),
              HasSubstr("'g' is never assigned"));
}

TEST(Elision, SuggestsTheKeywordThatAStrayWordResembles) {
  EXPECT_THAT(warnings("probe begin { if (pid()) print(1) esle print(2) }"),
              HasSubstr("did you mean 'else'?"));
}

TEST(UnreadGlobals, ArePrintedAtTheEnd) {
  const std::string script = R"(global n, a, read, gone, quiet = 1
      probe begin { n++; a["k"] = 1; print(read++); gone = 1; delete gone })";
  EXPECT_THAT(elaborated(script),
              ::testing::EndsWith(R"(delete gone; } end { printf("n=%d\n", n); } end # locals )"
                                  R"(__key1:string { foreach ([__key1] in a-) { )"
                                  R"(printf("a[\"%s\"]=%d\n", __key1, a[__key1]); } })"));
  EXPECT_THAT(elaborated(script), HasSubstr("quiet:long = 1"));
}

TEST(Points, AliasesWrapTheBody) {
  EXPECT_THAT(
      elaborated("global on = 1 probe a.b = begin if (on) { print(1) }, { print(2) }"
                 "probe c = a.b { print(3) }, { print(4, @probewrite(v)) }"
                 "probe c { print(v = 5) }"),
      HasSubstr(R"(begin /* <- c */ { if (!on) { next; } printf("%d", 1); printf("%d", 3); )"
                R"(printf("%d", 5); printf("%d%d", 4, 1); printf("%d", 2); })"));
}

std::string listed(const std::string& points, Goal goal = Goal::kListProbes) {
  CompileOptions options;
  options.scripts = {{"aliases", R"(
      probe q.b = timer.ms(5) { x = 1; y = "" }  probe q.b.return = end {}
      probe q.c = error { x = 1 }  probe q.d = missing? {}  probe r = q.b, q.c { z = x }
      function lacking() { return $none }  probe never_compiles = begin { if (lacking()) next }
      probe partly = begin { good = 1; bad = $none; worse = bad + 1; called = lacking() })"}};
  const CompileResult result = run(goal, points, options);
  return result.ok ? squeeze(result.text) : "refused";
}

TEST(Points, WildcardsSuffixesAndMarks) {
  EXPECT_EQ(listed("q.*"), "q.b q.c");
  EXPECT_EQ(listed("q.**"), "q.b q.b.return q.c");
  EXPECT_EQ(listed("q**n"), "q.b.return");
  EXPECT_EQ(listed("q.*.return"), "q.b.return");
  EXPECT_EQ(listed("q.*.randomize(1)"), "q.b.randomize(1)");
  EXPECT_EQ(listed("r.randomize(1)"), "refused");
  EXPECT_EQ(listed("q.d"), "refused");
  EXPECT_EQ(listed("q.d?, missing!, {begin, end}!, error"), "begin");
  EXPECT_EQ(listed("timer.*sec(5)"), "timer.msec(5) timer.sec(5)");
  EXPECT_EQ(listed("q.b, r", Goal::kListVariables), "q.b x:long y:string r x:long z:long");
}

TEST(Points, OnlyVariablesThatCompileAreListed) {
  EXPECT_EQ(listed("partly, never_compiles", Goal::kListVariables), "partly good:long");
  EXPECT_EQ(listed("never_compiles", Goal::kListVariables), "refused");
  EXPECT_EQ(listed("never_compiles"), "never_compiles");
}

TEST(Points, Refusals) {
  std::string doubling = "probe a0 = never {}";
  for (int i = 1; i < 40; ++i) {
    const std::string previous = "a" + std::to_string(i - 1);
    doubling += "probe a" + std::to_string(i) + " = " + previous + ", " + previous + " {}";
  }
  expect_refused(Goal::kElaborate,
                 {{"probe bgein { exit() }", "did you mean 'begin'?"},
                  {"probe timer.ms { exit() }", "write it as ms(number)"},
                  {"probe timer { exit() }", "is incomplete"},
                  {"probe timer.us(99) { exit() }", "from 100 to 86400000000"},
                  {"probe timer.hz(0) { exit() }", "out of range"},
                  {"probe timer.s(1).randomize(2) { exit() }", "from 0 to 1"},
                  {R"(probe java("x").class("y") { exit() })", "'java' probes are not supported"},
                  {"probe a = b {} probe b = a {} probe a? { exit() }", "expands to itself"},
                  {doubling + "probe a39 { exit() }", "limit of 100000 probe points"},
                  {"probe missing? { exit() }", "none of the script's probe points exists"},
                  {"global x", "the script has no probes"},
                  {"probe begin if (x) { exit() }", "is not a global"},
                  {"global x probe begin if (x++) { exit() }", "can only read global variables"}});
}

TEST(Points, NeverGivesTypesAndLeavesNothing) {
  EXPECT_EQ(elaborated(R"(global g probe never { g = "" } probe begin { print(g) })"),
            R"(# globals g:string # probes begin { printf("%s", g); })");
}

class IncludePath : public ::testing::Test {
 protected:
  IncludePath() {
    std::filesystem::create_directories(directory_);
    options_.include_directories = {directory_};
  }
  ~IncludePath() override { std::filesystem::remove_all(directory_); }

  void write(const std::string& name, const std::string& text) const {
    std::ofstream(directory_ + '/' + name) << text;
  }

  std::string directory_ = ::testing::TempDir() + "tapvm-include-" + std::to_string(getpid());
  CompileOptions options_;
};

TEST_F(IncludePath, AFileBringsItsProbesOnlyWhileTheyMatter) {
  write("a.stp", R"(private table  probe begin { table[1] = @seven }
                    function look() { return table[1] }  function other() { return 2 })");
  write("z.stpm", "%( 1 == 1 %? @define seven %( 7 %) %: @define seven %( 8 %) %)");
  EXPECT_THAT(elaborated("probe begin { print(look()) }", options_),
              HasSubstr("# probes begin { table[1] = 7; } begin { printf"));
  EXPECT_THAT(elaborated("probe begin { print(other()) }", options_), Not(HasSubstr("table")));
}

TEST_F(IncludePath, PrivateNamesStayInTheirFile) {
  write("a.stp", "private g = 1 private function h() { return g } function f() { return h() }");
  EXPECT_THAT(elaborated(R"(global g = "" function h() { return g }
                            probe begin { print(f() + 1, h() . "") })",
                         options_),
              StartsWith(R"(# globals g:string = "" g:long = 1)"));
  EXPECT_THAT(elaborated("probe begin { print(h()) }", options_), HasSubstr("private to another"));
}

TEST_F(IncludePath, ABrokenFileIsLeftOutWithAWarning) {
  write("a.stp", "function {");
  EXPECT_THAT(warnings("probe begin { exit() }", options_), HasSubstr("left out of the library"));
}

TEST(Tapset, ArgumentsAreGlobals) {
  CompileOptions options;
  options.arguments = {"a\"b"};
  EXPECT_THAT(elaborated("probe begin { print(argc, argv[1]) }", options),
              HasSubstr(R"({ argv[1] = "a\"b"; )"));
  EXPECT_EQ(elaborated("probe begin { print(argc) }", options),
            R"(# globals argc:long = 1 # probes begin { printf("%d", argc); })");
}

TEST(Tapset, EveryFileParsesAndTheIndexHasItsPublicNames) {
  for (const char* arch : {"x86_64", "arm"}) {
    SourceManager sources;
    Diagnostics diagnostics;
    const Environment environment{ScriptArguments(), [&](const Token& name) {
                                    return std::string(name.is("arch") ? arch : "");
                                  }};
    Library library(sources, environment, diagnostics);
    std::set<std::string> indexed;
    for (const BuiltinName& entry : builtin_names()) indexed.emplace(entry.name);
    for (const PackedFile& file : builtin_files()) {
      if (file.path.ends_with(".stpm")) continue;
      const Script& script = library.add_user_script(std::string(file.path), file.text());
      const auto check = [&](const auto& decl) {
        EXPECT_TRUE(decl.is_private || indexed.contains(decl.name)) << decl.name;
      };
      std::for_each(script.functions.begin(), script.functions.end(), check);
      std::for_each(script.globals.begin(), script.globals.end(), check);
      for (const AliasDecl& alias : script.aliases) {
        for (const ProbePoint& name : alias.names) EXPECT_TRUE(indexed.contains(name.text()));
      }
    }
  }
}

TEST(Tapset, Dumps) {
  EXPECT_THAT(run(Goal::kDumpFunctions, "").text, HasSubstr("\nexecname:string ()\n"));
  EXPECT_THAT(run(Goal::kDumpProbeAliases, "").text, HasSubstr("oneshot = begin\n"));
  EXPECT_THAT(run(Goal::kDumpProbeTypes, "").text,
              HasSubstr("\ntimer.ms(number).randomize(number)\n"));
}

}  // namespace
}  // namespace tapvm::testing
