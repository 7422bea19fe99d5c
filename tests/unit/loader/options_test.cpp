// SPDX-License-Identifier: GPL-2.0-or-later
// The command lines of tapvm and tapvm-run.

#include "tests/unit/loader/sandbox.hpp"

namespace tapvm::loader {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::MatchesRegex;
using Options = Sandbox;

constexpr char kHello[] = R"(probe oneshot { println("hello") })";
constexpr char kGlobals[] =
    R"(global n = 1, s = "a", t probe oneshot { t[1] = n; println(t[1], s) })";

TEST_F(Options, TakeTheScriptFromAFileOrStandardInputOrTheLine) {
  write("a.stp", kHello);
  EXPECT_EQ(sh("tapvm a.stp"), prints("hello\n"));
  EXPECT_EQ(sh("tapvm - <a.stp"), prints("hello\n"));
  EXPECT_EQ(run(kHello, "-E 'probe end { println(2) }'"), prints("hello\n2\n"));
  EXPECT_THAT(sh("tapvm"), FailsWith("no script is given"));
  EXPECT_THAT(sh("tapvm b.stp"), FailsWith("cannot open b.stp: No such file"));
  EXPECT_THAT(sh("tapvm ."), FailsWith("cannot read .: Is a directory"));
  EXPECT_THAT(sh("tapvm /dev/zero"), FailsWith("/dev/zero"));
}

TEST_F(Options, MayFollowTheFileAndLeaveArgumentsAlone) {
  write("a.stp", R"(probe oneshot { printf("%d %s %s %s %d\n", $1, @2, @3, @4, $#) })");
  EXPECT_EQ(sh("tapvm a.stp -5 -uo out '[a,b]' '' -- -v && cat out"), prints("-5 [a,b]  -v 4\n"));
}

TEST_F(Options, AreToldFromArgumentsThatStartWithADash) {
  write("a.stp", R"(probe oneshot { printdln("|", @1, @2, @3, @4, @5) })");
  EXPECT_EQ(sh("tapvm a.stp - --- '- a' -- -- --nothing"), prints("-|---|- a|--|--nothing\n"));
  EXPECT_THAT(sh("tapvm a.stp --5"), FailsWith("unknown option --5"));
}

TEST_F(Options, MayBeShortenedOrStandOnAnInterpreterLine) {
  EXPECT_EQ(run(kHello, "--skip --compat=4.0"), prints("hello\n"));
  EXPECT_THAT(run(kHello, "--suppress"), FailsWith("could be --suppress-handler-errors or"));
  write("body", kGlobals);
  EXPECT_EQ(sh(R"(ln -s "$BUILT/tapvm" t; { echo '#!./t --runtime=user -G n=5'; cat body; } >a
                  chmod +x a; ./a -G s=z)"),
            prints("5z\n"));
}

TEST_F(Options, RefuseBadValuesByName) {
  const std::pair<const char*, const char*> cases[] = {
      {"-p6", "-p takes a whole number from 1 to 5, not '6'"},
      {"-x 1x", "-x takes"},
      {"-x 1 -c true", "-c and -x"},
      {"-x 2147483647", "there is no process 2147483647"},
      {"-s 0", "buffer size"},
      {"-S 1,x -o f", "-S takes"},
      {"-S 1", "add -o FILE"},
      {"--append", "add -o FILE"},
      {"--append -o f -b", "of one run"},
      {"--append -o f --format=folded", "must stay whole"},
      {"-T soon", "-T takes"},
      {"-T nan", "-T takes"},
      {"-F -c true", "cannot be detached"},
      {"-e ''", "only one of -e"},
      {"-o", "-o"},
      {"-Z", "unknown option -Z"},
      {"--nonsense", "unknown option --nonsense"},
      {"-DMAXACTION=lots", "-DMAXACTION takes"},
      {"-W -DMAXACTON=5", "-DMAXACTON has no effect"},
      {"--suppress-time-limits", "needs guru mode"},
      {"--engine=jit", "no jit engine"},
      {"--engine native", "no native engine"},
      {"--runtime=bpf", "no bpf runtime"},
      {"--compatible=5.10", "up to 5.6, not '5.10'"},
      {"--compatible=old", "up to 5.6, not 'old'"},
      {"-W --compatible=1.4", "does not restore"},
      {"--facts=guess", "--facts is"},
      {"-o no/such", "cannot create no/such"},
      {"-c no-such-program", "cannot run no-such-program"},
  };
  for (const auto& [options, message] : cases) {
    const Outcome outcome = run(kHello, options);
    EXPECT_THAT(outcome, FailsWith(message)) << options;
    EXPECT_EQ(outcome.out, "") << options;
  }
}

TEST_F(Options, OfStapAreAllAcceptedOrExplained) {
  EXPECT_EQ(run(kHello,
                "-P -g -B X=y -R dir -d kernel --ldd --all-modules --modinfo a=b --sysenv=A=b "
                "--color --colour=never --check-version --disable-cache --poison-cache --vp 00000 "
                "--prologue-searching=auto --privilege=stapdev --use-server=x --save-uprobes "
                "--use-server-on-error=no --sign-module --remote-prefix --rlimit-cpu=100 "
                "--engine=auto -DMAXUPROBES=5 --suppress-time-limits --trace-loader -s 1"),
            prints("hello\n"));
  for (const char* option : {"-q", "--download-debuginfo=yes", "-DWHATEVER"}) {
    const Outcome outcome = run(kHello, option);
    EXPECT_EQ(outcome.out, "hello\n") << option;
    EXPECT_THAT(outcome.err, HasSubstr("WARNING: ")) << option;
  }
  for (const char* option :
       {"-i", "--bpf", "--dyninst", "--monitor=1", "--unprivileged", "--privilege=stapusr",
        "--remote unix:x", "--list-servers", "--trust-servers=ssl"}) {
    EXPECT_THAT(run(kHello, option), AllOf(FailsWith("is not supported"), FailsWith("hint: ")));
  }
}

TEST_F(Options, ShowHelpAndVersion) {
  EXPECT_THAT(sh("tapvm -h").out, AllOf(HasSubstr("Usage: tapvm"), HasSubstr("-c COMMAND")));
  EXPECT_THAT(sh("tapvm-run --help").out, HasSubstr("-A "));
  EXPECT_THAT(sh("tapvm -V").out, MatchesRegex("tapvm [0-9.]+ .bytecode format .*"));
}

TEST_F(Options, StopAfterEachPass) {
  for (const char* pass : {"-p1", "-p2", "-p3"}) {
    const Outcome outcome = run(kHello, pass);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out, HasSubstr("\"hello")) << pass;
  }
  EXPECT_EQ(sh("ls"), prints("bin\n"));
  const std::string name = run(kHello, "-p4").out;
  EXPECT_THAT(name, MatchesRegex("tapvm_[0-9a-f]{8}.tvm\n"));
  EXPECT_EQ(sh("tapvm-run " + name), prints("hello\n"));
}

TEST_F(Options, WriteAndKeepTheCompiledFile) {
  EXPECT_EQ(run(kHello, "-p4 -m x"), prints("x.tvm\n"));
  EXPECT_EQ(run("probe begin { oops( }", "-p4 -m x").status, 1);
  EXPECT_EQ(sh("tapvm-run x"), prints("hello\n"));
  EXPECT_THAT(run(kHello, "-k -m y").err, HasSubstr("Keeping temporary directory"));
  EXPECT_EQ(sh("cmp x.tvm y.tvm && cmp y.tvm tapvm*/y.tvm && grep -q hello tapvm*/y.lst"),
            prints(""));
  EXPECT_THAT(run(kHello, "-p4 -m no/x"), FailsWith("cannot create no/x.tvm"));
}

TEST_F(Options, ListProbesAndSearchLibraries) {
  write("lib/a.stp", "function seven() { return 7 }\nprobe my.start = begin { v = 1 }\n");
  EXPECT_EQ(run("probe my.start { println(seven()); exit() }", "-I lib"), prints("7\n"));
  EXPECT_EQ(sh("tapvm -I lib -l 'my.*'"), prints("my.start\n"));
  EXPECT_EQ(sh("tapvm -I lib -L 'my.*'"), prints("my.start v:long\n"));
  EXPECT_EQ(sh("tapvm -l 'my.*'").status, 1);
  EXPECT_THAT(sh("tapvm --dump-probe-types").out, HasSubstr("timer.ms("));
  EXPECT_THAT(sh("tapvm --dump-functions").out, HasSubstr("execname"));
  EXPECT_THAT(sh("tapvm -I lib --dump-probe-aliases").out, HasSubstr("my.start"));
}

TEST_F(Options, SetGlobals) {
  EXPECT_EQ(run(kGlobals, "-G n=-0x10 -G 's=x y!=z'"), prints("-16x y!=z\n"));
  EXPECT_EQ(run(kGlobals, "-p4 -m g -G n=2"), prints("g.tvm\n"));
  EXPECT_EQ(sh("tapvm-run g.tvm"), prints("2a\n"));
  EXPECT_EQ(sh("tapvm-run g.tvm n=3 's=\"q\"'"), prints("3q\n"));
  EXPECT_THAT(sh("tapvm-run g.tvm n=x"),
              FailsWith("global 'n' is a 64-bit integer, and 'x' is not"));
  EXPECT_THAT(sh("tapvm-run g.tvm m=1"), FailsWith("these can be set: n, s\n"));
  EXPECT_THAT(sh("tapvm-run g.tvm t=1"), FailsWith("is an array"));
  EXPECT_THAT(sh("tapvm-run g.tvm n"), FailsWith("write NAME=VALUE"));
  EXPECT_EQ(run("global unused = 1 probe oneshot {}", "-w -G unused=2"), prints(""));
  EXPECT_EQ(run("global n probe oneshot { n++ }", "--no-global-var-display"), prints(""));
}

TEST_F(Options, StoreLimitsThatTapvmRunMayOverride) {
  run("global a probe oneshot { for (i = 0; i < 9; i++) a[i] = i; println(a[8]) }",
      "-p4 -m a -DMAXMAPENTRIES=4");
  EXPECT_THAT(sh("tapvm-run a"), FailsWith("MAXMAPENTRIES is 4; raise it with -DMAXMAPENTRIES=N"));
  for (const std::string flag : {"-D", "-D ", "--define "}) {
    EXPECT_EQ(sh("tapvm-run a " + flag + "MAXMAPENTRIES=9"), prints("8\n")) << flag;
  }
}

TEST_F(Options, NeverWriteOutputOverTheScript) {
  write("a.stp", kHello);
  EXPECT_THAT(sh("tapvm -o ./a.stp a.stp"), FailsWith("both an input and the output"));
  EXPECT_THAT(sh("tapvm -p4 -m a a.stp; tapvm-run -o a.tvm a"), FailsWith("both an input and"));
  EXPECT_EQ(sh("tapvm a.stp; tapvm-run a"), prints("hello\nhello\n"));
}

TEST_F(Options, RefuseFilesOfTheWrongKind) {
  write("a.stp", kHello);
  sh("tapvm -p4 -m a a.stp; head -c 40 a.tvm >cut.tvm; : >empty.tvm");
  EXPECT_THAT(sh("tapvm a.tvm"), FailsWith("tapvm-run a.tvm"));
  EXPECT_THAT(sh("tapvm-run a.stp"), FailsWith("run a script with `tapvm FILE`"));
  EXPECT_THAT(sh("tapvm-run cut.tvm"),
              AllOf(FailsWith("cut.tvm is refused"), FailsWith("damaged")));
  EXPECT_THAT(sh("tapvm-run empty.tvm"), FailsWith("empty.tvm is refused"));
  EXPECT_THAT(sh("tapvm-run absent"), FailsWith("there is no file absent"));
}

}  // namespace
}  // namespace tapvm::loader
