// SPDX-License-Identifier: GPL-2.0-or-later
// --remote, with a stand-in for ssh that runs the far side on this machine.

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "loader/base/files.hpp"
#include "loader/base/frames.hpp"
#include "loader/base/text.hpp"
#include "loader/remote/mirror.hpp"
#include "loader/remote/ssh.hpp"
#include "tests/unit/loader/sandbox.hpp"

namespace tapvm::loader {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::UnorderedElementsAre;

// The name of a host says how it behaves. As with the real one, the far side is no child of it.
constexpr char kStandInSsh[] = R"(#!/bin/sh
echo "$*" >> ssh.log
while [ "$1" != -- ]; do shift; done
echo $$ > "$2.pid"
case $2 in
refusing) echo "ssh: connect to host refusing port 22: Connection refused" >&2; exit 255 ;;
empty) echo "sh: tapvm-run: not found" >&2; exit 127 ;;
mute) exec sleep 600 ;;
late) until [ -e go ]; do sleep 0.05; done ;;
damaged) printf '\ntapvm remote 1\nk\377\377\377\377'; exec sleep 600 ;;
chatty) printf 'Welcome!\n\033[2Jno newline' ;;
esac
mkfifo "$2.in" "$2.out"
exec 3<&0
cat <&3 > "$2.in" &
echo $! > "$2.carrier"
setsid -f sh -c "$3" < "$2.in" > "$2.out"  3<&- &
exec cat < "$2.out" 3<&-
)";

constexpr char kUpAndDown[] =
    "probe begin { println(\"up\") } "
    "probe end { println(\"down\"); system(\"echo > ended.\" . substr(remote_uri(), 0, 7)) }";

class Remote : public Sandbox {
 protected:
  Remote() { write("bin/ssh", kStandInSsh); }

  std::vector<std::string> lines_of(const Outcome& outcome) { return split(outcome.out, "\n"); }
  void signal_recorded(const std::string& name, int signal) {
    ASSERT_EQ(::kill(std::stoi(read(name)), signal), 0);
  }
};

TEST_F(Remote, GivesEachDeviceAGroupOfItsOwnInATimeline) {
  const Outcome outcome =
      run(R"(probe oneshot { timeline_instant("i"); timeline_cpu_counter(0, "c", 1) })",
          "--format=timeline --remote a --remote b");
  for (const char* part :
       {R"({"ph":"i","pid":1,)", R"({"ph":"C","pid":1,)", R"({"ph":"i","pid":2,)",
        R"("process_name","args":{"name":"a"})", R"("process_name","args":{"name":"b"})"}) {
    EXPECT_THAT(outcome.out, HasSubstr(part)) << outcome.err;
  }
}

TEST_F(Remote, CompilesOnceForOneKernelAndTellsEachDeviceWhichItIs) {
  const Outcome outcome = run("probe oneshot { println(remote_id(), \" \", remote_uri()) }",
                              "-v --remote a --remote me@b --remote chatty");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(lines_of(outcome), UnorderedElementsAre("0 a", "1 me@b", "2 chatty"));
  EXPECT_THAT(outcome.err, AllOf(HasSubstr(": 3 devices.\n"), HasSubstr("me@b: Pass 5: starting")));
  EXPECT_EQ(outcome.err.find("Pass 1:"), outcome.err.rfind("Pass 1:"));
}

TEST_F(Remote, OneDevicePassesEveryByteUnchanged) {
  EXPECT_EQ(run("probe oneshot { printf(\"a%c%c\\rb\", 0, 255) }", "--remote a"),
            prints(std::string("a\0\xff\rb", 5)));
  EXPECT_THAT(read("ssh.log"), Not(HasSubstr("BatchMode")));
}

// With -G, the real ssh only prints the settings that it would use.
TEST_F(Remote, SettingsMeantForLoginsAreOverriddenAndTheRestApply) {
  write("config",
        "IgnoreUnknown UseKeychain\nUseKeychain yes\nPort 2222\nRemoteCommand false\n"
        "StdinNull yes\nSessionType none\nForkAfterAuthentication yes\n");
  std::vector<std::string> words = serving_command("device", "", true);
  words[0] = "/usr/bin/ssh";
  words.insert(words.begin() + 1, {"-G", "-F", path("config")});
  // An ssh that lacks some of our options sees them as this one sees a made-up one.
  words.insert(std::ranges::find(words, "-oStdinNull=no"), "-oOfALaterRelease=no");
  SshProcess ssh(words);
  const std::string settings = read_to_end(ssh.output.get(), 1U << 20, "ssh's settings");
  EXPECT_EQ(read_to_end(ssh.errors.get(), 1U << 20, "ssh's errors"), "");
  EXPECT_EQ(ssh.end(std::chrono::seconds(60)), 0);
  EXPECT_THAT(split(settings, "\n"),
              testing::IsSupersetOf({"port 2222", "stdinnull no", "sessiontype default",
                                     "forkafterauthentication no"}));
  EXPECT_THAT(settings, Not(HasSubstr("remotecommand")));
}

TEST_F(Remote, LinesOfSeveralDevicesStayWholeAndInOrder) {
  const Outcome outcome = run("probe oneshot { for (i = 0; i < 50000; i++) println(i); print(-1) }",
                              "--remote a --remote b --remote-prefix");
  std::map<std::string, std::string> by_prefix;
  for (const std::string& line : lines_of(outcome)) {
    by_prefix[line.substr(0, 3)] += line.substr(3) + '\n';
  }
  const std::string each = numbered_lines(0, 50000) + "-1\n";
  EXPECT_TRUE(by_prefix == (std::map<std::string, std::string>{{"0: ", each}, {"1: ", each}}));
  EXPECT_EQ(outcome.err, "");
}

TEST_F(Remote, ThePrefixCanBeTheHost) {
  EXPECT_EQ(run("probe oneshot { println(1) }", "--remote me@a --remote-prefix=host"),
            prints("me@a: 1\n"));
  EXPECT_THAT(run("probe oneshot {}", "--remote a --remote-prefix=x"), FailsWith("no value 'x'"));
}

TEST_F(Remote, ArgumentsNeverReachAShell) {
  const std::string text = "$(touch x) `touch x`; ' \" \\ * \n end";
  write("text", text);
  EXPECT_EQ(sh("tapvm --remote a -G g=\"$(cat text)\" "
               "-e 'global g = \"\" probe oneshot { print(@1, g) }' \"$(cat text)\""),
            prints(text + text));
  EXPECT_FALSE(exists("x"));
  EXPECT_THAT(read("ssh.log"), Not(HasSubstr("touch")));
}

TEST_F(Remote, TheCommandRunsThereAndItsOutputStaysOutOfTheFile) {
  const Outcome outcome = run("probe end { println(target() > 0) }",
                              "--remote a -o out -c 'sh -c \"echo said; echo aside >&2; exit 3\"'");
  EXPECT_EQ(outcome,
            (Outcome{1, "said\n", "a: aside\na: WARNING: Child process exited with status 3\n"}));
  EXPECT_EQ(read("out"), "1\n");
}

TEST_F(Remote, FailingDevicesDoNotStopTheRest) {
  const Outcome outcome = run(
      "probe begin { if (remote_uri() == \"faulty\") error(\"bad\\033[2J\"); println(7); exit() }",
      "--remote refusing --remote empty --remote damaged --remote faulty --remote sound");
  EXPECT_EQ(outcome.out, "7\n");
  for (const char* text :
       {"refusing: ssh: connect to host", "ERROR: refusing: ssh could not log in",
        "ERROR: empty: tapvm-run did not start there",
        "ERROR: damaged: ", "faulty: ERROR: bad\\x1b[2J"}) {
    EXPECT_THAT(outcome, FailsWith(text));
  }
}

TEST_F(Remote, ADeviceThatNeverAnswersIsGivenUp) {
  write("out", "earlier");
  EXPECT_THAT(run("probe oneshot {}", "--remote mute --remote refusing --remote-timeout 1 -o out"),
              FailsWith("ERROR: mute: no answer for 1 second"));
  EXPECT_NE(::kill(std::stoi(read("mute.pid")), 0), 0);
  EXPECT_EQ(read("out"), "earlier");
}

TEST_F(Remote, LiveDevicesDoNotWaitForOneThatIsSilentAndALateOneJoins) {
  const Process process = start_script(
      kUpAndDown,
      "-v --remote mute --remote a --remote late --remote-prefix=host --remote-timeout 600");
  await_text(process.out, "a: up\n");
  write("go", "");
  await_text(process.out, "late: up\n");
  ::kill(process.pid, SIGINT);
  const Outcome outcome = finish(process);
  EXPECT_THAT(lines_of(outcome),
              UnorderedElementsAre("a: up", "a: down", "late: up", "late: down"));
  EXPECT_THAT(outcome, FailsWith("ERROR: mute: interrupted before the script was started"));
  EXPECT_EQ(outcome.err.find("Pass 1:"), outcome.err.rfind("Pass 1:"));
}

TEST_F(Remote, AFileIsSentOnceUntilItChanges) {
  write("bin/counted", "#!/bin/sh\ntapvm-run \"$1\" | tee sent\n");
  const auto sends_program = [&](const std::string& options = "") {
    const Outcome outcome =
        sh("TAPVM_CACHE_DIR=$PWD/cache $BUILT/tapvm --remote direct:// --remote-command counted -l "
           "'process(\"" +
           path("program") + "\").function(\"main\")' " + options);
    EXPECT_EQ(outcome, prints("process(\"" + path("program") + "\").function(\"main\")\n"));
    return read("sent").size() > read("program").size();
  };
  sh("cp $BUILT/tapvm-run program");
  EXPECT_TRUE(sends_program());
  EXPECT_FALSE(sends_program());
  EXPECT_TRUE(sends_program("--disable-cache"));
  sh("cp -p program old; printf x | dd of=program bs=1 seek=15 conv=notrunc; touch -r old program");
  EXPECT_TRUE(sends_program());
  EXPECT_FALSE(sends_program());
  sh("for copy in cache/*.copy; do echo damage >> $copy; done");
  EXPECT_TRUE(sends_program());
  EXPECT_EQ(sh("TAPVM_CACHE_DIR=$PWD/cache tapvm --clean-cache; ls cache"), prints(""));
}

TEST_F(Remote, CtrlCReachesSshTooAndYetTheEndProbesAreHeard) {
  const Process process =
      start(std::string("exec setsid tapvm --remote a --remote b -c 'sleep 600' -e '") +
            kUpAndDown + "'");
  await_text(process.out, "up\nup\n");
  ::kill(-process.pid, SIGINT);
  EXPECT_EQ(finish(process), prints("up\nup\ndown\ndown\n"));
}

TEST_F(Remote, ADroppedLinkEndsThatScriptAlone) {
  const Process process = start_script(kUpAndDown, "--remote a --remote b --remote-prefix=host");
  await_text(process.out, "a: up\n");
  await_text(process.out, "b: up\n");
  signal_recorded("a.pid", SIGKILL);
  signal_recorded("a.carrier", SIGKILL);
  await([&] { return exists("ended.a"); });
  await_text(process.err, "ERROR: a: the link was lost");
  EXPECT_FALSE(exists("ended.b"));
  ::kill(process.pid, SIGTERM);
  const Outcome outcome = finish(process);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(lines_of(outcome), UnorderedElementsAre("a: up", "b: up", "b: down"));
}

TEST_F(Remote, BothEndsGiveUpOnALinkThatFallsSilent) {
  const Process process = start_script(kUpAndDown, "--remote a --remote-timeout 4");
  await_text(process.out, "up\n");
  signal_recorded("a.carrier", SIGSTOP);
  signal_recorded("a.pid", SIGSTOP);
  await([&] { return exists("ended.a"); });
  EXPECT_THAT(finish(process), FailsWith("a: no answer for 4 seconds, so the script ends there"));
  signal_recorded("a.carrier", SIGKILL);
}

TEST_F(Remote, NeitherAQuietScriptNorASlowReaderIsSilence) {
  const Outcome outcome =
      sh("tapvm --remote a --remote-timeout 3 -e 'probe begin { for (i = 0; i < 50000; i++) "
         "println(i) } probe timer.s(5) { println(50000); exit() }' | { sleep 4; cat; }");
  EXPECT_EQ(outcome.err, "");
  EXPECT_TRUE(outcome.out == numbered_lines(0, 50001));
}

TEST_F(Remote, KillingTheCommandEndsTheScript) {
  for (const auto& [device, mark] : {std::pair{"a", "ended.a"}, {"direct://", "ended.direct:"}}) {
    const Process process = start_script(kUpAndDown, std::string("--remote ") + device);
    await_text(process.out, "up\n");
    ::kill(process.pid, SIGKILL);
    await([&, mark = mark] { return exists(mark); });
  }
}

TEST_F(Remote, OutputThatCannotBeWrittenEndsTheScript) {
  EXPECT_THAT(run(kUpAndDown, "--remote a -o /dev/full"),
              FailsWith("the rest of the output is lost"));
  EXPECT_TRUE(exists("ended.a"));
}

TEST_F(Remote, JsonRecordsNameTheirHost) {
  const Outcome outcome = run("probe oneshot { println(1) }", "--remote me@a --format=json");
  EXPECT_THAT(outcome.out, testing::MatchesRegex("\\{\"type\":.*,\"host\":\"me@a\"\\}\n"));
}

TEST_F(Remote, EachDeviceGetsATowerOfStacks) {
  EXPECT_EQ(run("probe oneshot { println(\"main;f \", remote_id() + 1) }",
                "--remote a --remote b --format=folded"),
            prints("a;main;f 1\nb;main;f 2\n"));
}

TEST_F(Remote, ACommandCannotForgeARecord) {
  write("forge", "#!/bin/sh\necho '{\"type\":\"error\"}' >&2\necho '{\"type\":\"print\"}'\n");
  EXPECT_EQ(run("probe end { print(\"\") }", "--remote a --format=json -c ./forge"),
            (Outcome{0, "",
                     R"({"type":"note","message":"a: {\"type\":\"error\"}"})"
                     "\n"
                     R"({"type":"note","message":"a: {\"type\":\"print\"}"})"
                     "\n"}));
}

TEST_F(Remote, FilesOfLimitedSizeHoldWholeLines) {
  EXPECT_EQ(run("probe oneshot { for (i = 0; i < 45000; i++) printf(\"%70d\\n\", i) }",
                "--remote a -s 16 -S 1 -o o"),
            prints(""));
  for (const char* file : {"o.0", "o.1", "o.2"}) EXPECT_THAT(read(file), testing::EndsWith("\n"));
}

TEST_F(Remote, AProgramWithSeveralNamesIsProbedOnce) {
  ASSERT_EQ(sh("mkdir real; ln -s real linked; cp $BUILT/tapvm-run real/p1; ln -s p1 real/p2; "
               "ln -s $PWD/linked/p2 real/p3")
                .status,
            0);
  const std::string list =
      "$BUILT/tapvm -l 'process(\"" + path("linked/p*") + "\").function(\"main\")'";
  const Outcome expected = prints("process(\"" + path("real/p1") + "\").function(\"main\")\n");
  EXPECT_EQ(sh(list), expected);
  EXPECT_EQ(sh(list + " --remote a"), expected);
}

TEST_F(Remote, CtrlCAtAPromptLeavesTheTerminalEchoing) {
  write("bin/ssh", "#!/bin/sh\nstty -echo < /dev/tty; kill -INT $PPID; exec sleep 600\n");
  write("session", "tapvm --remote a -e 'probe oneshot {}'; stty -a > modes\n");
  // A test run that was started in the background inherits an ignored SIGINT.
  EXPECT_THAT(sh("env --default-signal=INT script -qc 'sh session' /dev/null").out,
              HasSubstr("interrupted"));
  EXPECT_THAT(read("modes"), HasSubstr(" echo "));
}

TEST_F(Remote, AScriptThatDoesNotCompileRunsNowhere) {
  const Outcome outcome = run("probe begin { nonesuch() }", "--remote a --remote b");
  EXPECT_THAT(outcome, AllOf(FailsWith("<input>:1:15: error"),
                             FailsWith("ERROR: b: the script does not compile")));
  EXPECT_EQ(outcome.err.find("<input>:1:15"), outcome.err.rfind("<input>:1:15"));
  EXPECT_EQ(sh("ls -d tapvm*").out, "");
}

TEST_F(Remote, BadRequestsAreRefusedBeforeConnecting) {
  for (const auto& [options, text] : {std::pair{"--remote=-oProxyCommand=x", "name of a host"},
                                      {"--remote 'a;b'", "name of a host"},
                                      {"--remote libvirt://a", "reached by ssh"},
                                      {"--remote a -F", "-F is not supported with --remote"},
                                      {"--remote a -b", "-b is not supported with --remote"},
                                      {"--remote a -a arm", "-a is not supported with --remote"},
                                      {"--remote-timeout 5", "need a device"},
                                      {"--check", "--runtime=user needs nothing"},
                                      {"--remote a -r ./none", "./none does not exist"},
                                      {"--remote a --remote-timeout 0", "--remote-timeout"}}) {
    EXPECT_THAT(run("probe oneshot {}", options), FailsWith(text)) << options;
  }
  EXPECT_FALSE(exists("ssh.log"));
  EXPECT_THAT(sh("PATH=/none $BUILT/tapvm --remote a -e 'probe oneshot {}'"),
              FailsWith("--remote needs ssh"));
}

TEST_F(Remote, TheFarCommandCanBeNamedAndThisMachineNeedsNoSsh) {
  write("bin/other", "#!/bin/sh\necho \"$*\" > used\nexec tapvm-run \"$2\"\n");
  EXPECT_EQ(run("probe oneshot { println(1) }", "--remote direct:// --remote-command 'other x'"),
            prints("1\n"));
  EXPECT_EQ(read("used"), "x --serve\n");
  EXPECT_FALSE(exists("ssh.log"));
}

TEST_F(Remote, TapvmRunTakesItsPlaceAsStaprunDoes) {
  run("probe oneshot { println(remote_id(), remote_uri()) }", "-p4 -m asks");
  run("probe oneshot { println(1) }", "-p4 -m plain");
  EXPECT_EQ(sh("tapvm-run -r 3:ssh://a:22 asks; tapvm-run -r 3:a plain"),
            prints("3ssh://a:22\n1\n"));
  EXPECT_THAT(sh("tapvm-run -r a plain"), FailsWith("-r takes NUMBER:URI"));
}

// The bytes are spelled out, since hosts of every later release must be understood.
TEST_F(Remote, TheDeviceSpeaksVersionOneOfTheProtocol) {
  run("probe oneshot { println(42) }", "-p4 -m answer");
  const auto frame = [](char word, const std::string& text) {
    std::string bytes(1, word);
    append_little_endian(bytes, text.size(), 4);
    return bytes + text;
  };
  write("file", "contents");
  write("said", frame('?', "from a later release") + frame('f', path("file")) +
                    frame('p', read("answer.tvm")) + frame('r', {"600\0--runtime\0user\0", 19}));
  const Outcome outcome = sh("mkfifo in; exec 3<>in; cat said >&3; tapvm-run --serve < in");
  EXPECT_THAT(outcome.out, testing::StartsWith("\ntapvm remote 1\nk"));
  EXPECT_THAT(outcome.out,
              testing::EndsWith(frame('c', "contents") + frame('n', "f") + frame('a', "") +
                                frame('o', "42\n") + frame('e', {"\0", 1})));
}

TEST_F(Remote, TheHostUnderstandsADeviceThatSendsOnlyText) {
  std::string kernel = "\ntapvm remote 1\n";
  append_frame(kernel, 'k', pack_fields({"x86_64", "6.1.0", "#1", ""}));
  write("kernel", kernel);
  std::string output;
  append_frame(output, 'o', "f;g 1\n");
  append_frame(output, 'm', "WARNING: w\n");
  append_frame(output, 'e', {"\0", 1});
  write("output", output);
  write("bin/old",
        "#!/bin/sh\ncat kernel; head -c 1 >/dev/null; cat output; exec cat >/dev/null\n");
  const std::string options = "--remote direct:// --remote-command old --sysroot / --format=";
  const char* script = "probe oneshot { println(1) }";
  for (const char* format : {"text", "folded"}) {
    EXPECT_EQ(run(script, options + format), (Outcome{0, "f;g 1\n", "direct://: WARNING: w\n"}));
  }
  const Outcome outcome = run(script, options + "json -w");
  EXPECT_EQ(outcome.out, R"({"type":"print","text":"f;g 1\n","host":"direct://"})"
                         "\n");
  EXPECT_THAT(outcome.err, HasSubstr("update tapvm-run there"));
}

TEST_F(Remote, AMirrorKeepsWhatADeviceSendsInsideItself) {
  std::string root;
  {
    Mirror mirror("6.1", [&](const std::string& wanted) -> Fetched {
      if (wanted == "/link/file") return {Found::kFile, "text"};
      if (wanted == "/out/x") return {Found::kLink, pack_fields({"/out", "/../.."})};
      if (wanted == "/elsewhere") return {Found::kLink, pack_fields({"/other", "/"})};
      if (wanted == "/sub/loop") return {Found::kLink, pack_fields({"/sub/loop", "/sub/loop"})};
      if (wanted == "/sub/top/link/file") return {Found::kLink, pack_fields({"/sub/top", "/"})};
      if (wanted == "/large") return {Found::kTooLarge, ""};
      if (wanted != "/") return {};
      return {Found::kDirectory, pack_fields({"../", "../out", "a/b", "link", "gone", "sub/"})};
    });
    root = mirror.root();
    for (const char* wanted :
         {"/", "/sub/top/link//file", "/gone", "/../etc", "/out/x", "/elsewhere", "/sub/loop"}) {
      EXPECT_TRUE(mirror.fill(root + wanted));
    }
    EXPECT_FALSE(mirror.fill(root + "/large"));
    EXPECT_EQ(sh("cd " + root + "; find . | sort; cat sub/top/link/file"),
              prints(".\n./link\n./link/file\n./sub\n./sub/loop\n./sub/top\ntext"));
  }
  EXPECT_NE(::access(root.c_str(), F_OK), 0);
}

}  // namespace
}  // namespace tapvm::loader
