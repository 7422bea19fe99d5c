// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/core.h>

#include <set>

#include "compiler/compiler.hpp"
#include "loader/base/text.hpp"
#include "loader/detach/backlog.hpp"
#include "loader/events/wire.hpp"
#include "loader/program/editor.hpp"
#include "loader/program/kernel_match.hpp"
#include "loader/program/limits.hpp"
#include "loader/run/command_words.hpp"
#include "loader/run/report.hpp"
#include "loader/session/device.hpp"
#include "loader/session/session.hpp"
#include "loader/session/timers.hpp"
#include "tests/unit/loader/sandbox.hpp"

namespace tapvm::loader {
namespace {

using std::chrono_literals::operator""ms;
using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

Program compiled(const std::string& script, const Settings& settings = {}) {
  CompileOptions options;
  options.scripts = {{"t.stp", script}};
  options.user_runtime = true;
  const CompileResult result = compile(options);
  EXPECT_TRUE(result.ok) << result.messages();
  const Program program("t.tvm", {result.bytecode.begin(), result.bytecode.end()});
  Editor editor(program);
  editor.store(settings);
  return editor.finish();
}

// What a faulty compiler might have written.
Program altered(const Program& program, const std::function<void(const tvm_image&)>& alter) {
  const Program copy(program.name(), program.bytes());
  alter(copy.image());
  return Editor(copy).finish();
}

Settings defines(std::initializer_list<const char*> definitions) {
  Settings settings;
  for (const char* definition : definitions) add_define(definition, settings);
  return settings;
}

tvm_parameters parameters(std::initializer_list<const char*> definitions = {}) {
  return requested_parameters(defines(definitions));
}

TEST(Text, StaysTextWhateverTheBytes) {
  EXPECT_EQ(printable("a\tb é€😀"), "a\tb é€😀");
  EXPECT_EQ(printable("\033[2J\r\x7f"), "\\x1b[2J\\x0d\\x7f");
  EXPECT_EQ(printable("x\nERROR: forged"), "x\n  ERROR: forged");
  EXPECT_EQ(printable("\xc2\x9b \xe9 \xc0\x9b \xed\xa0\x80 \xe2\x82"),
            "\\xc2\\x9b \\xe9 \\xc0\\x9b \\xed\\xa0\\x80 \\xe2\\x82");
}

TEST(Text, ParsesIntegersAsCDoes) {
  EXPECT_EQ(parse_integer("-0x10"), -16);
  EXPECT_EQ(parse_integer("010"), 8);
  EXPECT_EQ(parse_integer("0xffffffffffffffff"), -1);
  EXPECT_EQ(parse_integer("-9223372036854775808"), INT64_MIN);
  for (const char* bad :
       {"", "-", "0x", "08", "1 ", "--1", "1.5", "18446744073709551616", "-9223372036854775809"}) {
    EXPECT_EQ(parse_integer(bad), std::nullopt) << bad;
  }
}

TEST(Limits, MapToParameters) {
  const tvm_parameters given =
      parameters({"MAXSTRINGLEN=0x400", "MAXMAPENTRIES=9", "MAXNESTING=8", "MAXACTION=7LL",
                  "MAXERRORS=6", "MAXSKIPPED=5", "MAXBACKTRACE=4", "STP_TIMING"});
  EXPECT_THAT((std::vector{given.string_size, given.map_entries, given.nesting, given.actions,
                           given.errors, given.skipped, given.backtrace_depth, given.flags}),
              ElementsAre(1024, 9, 8, 7, 6, 5, 4, TVM_RUN_TIMING));
  EXPECT_EQ(requested_parameters({{"nesting", "3"}}).nesting, 3U);
  EXPECT_EQ(requested_parameters({{"nesting", "3"}, {"D:MAXNESTING", "5"}}).nesting, 5U);
}

TEST(Limits, RaisingMaxActionNeverLowersTheBudgetOfBeginProbes) {
  EXPECT_EQ(parameters({"MAXACTION=50"}).actions_alone, 500U);
  EXPECT_EQ(parameters({"MAXACTION=2000"}).actions_alone, parameters().actions_alone);
  EXPECT_EQ(parameters({"MAXACTION=5000000"}).actions_alone, 50'000'000U);
  EXPECT_EQ(parameters({"MAXACTION=99999999999"}).actions_alone, TVM_UNLIMITED);
  const tvm_parameters both = parameters({"MAXACTION=2000", "MAXACTION_INTERRUPTIBLE=7"});
  EXPECT_EQ(both.actions_alone, 7U);
  EXPECT_EQ(both.actions_timer, 7U);
}

TEST(Limits, GiveTheLockWaitAndTheOverloadShare) {
  EXPECT_EQ(parameters({"MAXTRYLOCK=30"}).lock_wait_us, 300U);
  EXPECT_EQ(parameters({"MAXTRYLOCK=30", "TRYLOCKDELAY=2"}).lock_wait_us, 60U);
  EXPECT_EQ(parameters({"MAXTRYLOCK=2000"}).lock_wait_us, parameters().lock_wait_us);
  EXPECT_EQ(parameters({"STP_NO_OVERLOAD"}).overload_percent, 0U);
  EXPECT_EQ(parameters({"STP_OVERLOAD_THRESHOLD=250000000LL"}).overload_percent, 25U);
  EXPECT_EQ(parameters({"STP_OVERLOAD_INTERVAL=5000000000"}).overload_percent, 10U);
  EXPECT_EQ(parameters({"STP_OVERLOAD_THRESHOLD=1"}).overload_percent, 1U);
  EXPECT_EQ(parameters({"STP_OVERLOAD_THRESHOLD=5000000000"}).overload_percent, 0U);
}

TEST(Limits, RefuseBadValues) {
  for (const char* bad :
       {"MAXACTION", "MAXACTION=", "MAXACTION=0", "MAXACTION=-1", "MAXACTION=1k"}) {
    EXPECT_THAT(failure_of([&] { defines({bad}); }), HasSubstr("-DMAXACTION takes a whole")) << bad;
  }
  EXPECT_THAT(failure_of([] {
                requested_parameters({{"nesting", "deep"}});
              }),
              HasSubstr("nesting is 'deep'"));
}

TEST(Limits, ReportOnlyChangesToWhatWasChosen) {
  const Settings settings = defines({"MAXACTION=99999999999", "MAXSTRINGLEN=2"});
  tvm_parameters in_force = requested_parameters(settings);
  in_force.actions = 1'000'000;
  in_force.string_size = 16;
  in_force.map_entries = 1;
  EXPECT_THAT(changed_limits(settings, in_force),
              ElementsAre("MAXSTRINGLEN is raised from 2 to 16",
                          "MAXACTION is lowered from 99999999999 to 1000000"));
}

class KernelMatch : public Sandbox {
 protected:
  static std::string note(std::string_view owner, unsigned type, std::string_view content) {
    std::string bytes;
    for (const std::size_t word : {owner.size() + 1, content.size(), std::size_t{type}}) {
      append_little_endian(bytes, word, 4);
    }
    bytes.append(owner).resize(bytes.size() / 4 * 4 + 4);
    bytes.append(content).resize((bytes.size() + 3) / 4 * 4);
    return bytes;
  }

  std::string verdict(const Settings& settings) {
    const Program program = compiled("probe begin { exit() }", settings);
    return failure_of([&] { require_matching_kernel(program, {"armv6l", "6.1.0", path("sys")}); });
  }
};

TEST_F(KernelMatch, NamesEachMismatch) {
  EXPECT_THAT(verdict({{"build-id", "abcd"}}), HasSubstr("gives no build id"));
  write("sys/kernel/notes", note("Xen", 3, "other") + note("GNU", 3, "\xab\xcd"));
  write("sys/module/a_b/notes/.note.gnu.build-id", note("GNU", 3, "\x01"));

  EXPECT_EQ(verdict({}), "");
  EXPECT_EQ(verdict({{"arch", "arm"},
                     {"release", "6.1.0"},
                     {"build-id", "abcd"},
                     {"build-id:a-b", "01"},
                     {"build-id:absent", "02"}}),
            "");
  EXPECT_THAT(verdict({{"arch", "x86_64"}}),
              HasSubstr("t.tvm was compiled for architecture x86_64, but this machine has arm"));
  EXPECT_THAT(verdict({{"release", "6.2"}}), HasSubstr("release 6.2, but this machine has 6.1.0"));
  EXPECT_THAT(verdict({{"build-id", "ee"}}), HasSubstr("build id ee, but this machine has abcd"));
  EXPECT_THAT(verdict({{"build-id:a-b", "02"}}), HasSubstr("module a_b with build id 02, but"));
}

TEST_F(KernelMatch, FindsNoBuildIdInCutNotes) {
  const std::string whole = note("GNU", 3, "12345678");
  EXPECT_EQ(build_id_in(whole), "3132333435363738");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_EQ(build_id_in(whole.substr(0, size)), "");
  }
  EXPECT_EQ(build_id_in(std::string(64, '\xff')), "");
}

TEST(Device, NamesAModuleThatCannotRunTheProgram) {
  const Program program = compiled("probe timer.s(1) { exit() }");
  const auto verdict = [&](u32 interface, u32 format, u64 kinds) {
    return failure_of([&] {
      tapvm_version version{};
      version.interface = interface;
      version.format = format;
      version.probe_kinds = kinds;
      require_capable_module(version, program);
    });
  };
  EXPECT_EQ(verdict(TAPVM_INTERFACE_VERSION + 1, TVM_FORMAT_VERSION + 1, ~u64{0}), "");
  EXPECT_THAT(verdict(0, TVM_FORMAT_VERSION, ~u64{0}),
              AllOf(HasSubstr("version mismatch"), HasSubstr("interface 0"), HasSubstr("rmmod")));
  EXPECT_THAT(verdict(TAPVM_INTERFACE_VERSION, 0, ~u64{0}), HasSubstr("reads format 0"));
  EXPECT_THAT(verdict(TAPVM_INTERFACE_VERSION, TVM_FORMAT_VERSION, 1),
              HasSubstr("probe timer.s(1) needs timer support"));
}

TEST(Device, NamesTheKernelOptionThatAProbeNeeds) {
  tapvm_version version{};
  version.interface = TAPVM_INTERFACE_VERSION;
  version.format = TVM_FORMAT_VERSION;
  const auto verdict = [&](tvm_probe_kind kind) {
    const Program program = altered(compiled("probe timer.s(1) { exit() }"),
                                    [&](const tvm_image& image) { image.sites[0].kind = kind; });
    return failure_of([&] { require_capable_module(version, program); });
  };
  EXPECT_THAT(verdict(TVM_PROBE_SYSRETURN), HasSubstr("kernel with CONFIG_TRACEPOINTS"));
  EXPECT_THAT(verdict(TVM_PROBE_PERF), HasSubstr("kernel with CONFIG_PERF_EVENTS"));
  EXPECT_THAT(verdict(TVM_PROBE_PROCFS_WRITE), HasSubstr("kernel with CONFIG_PROC_FS"));
}

TEST(MissingModule, IsCuredByBuildingItOnlyWhereItBuilds) {
  for (const char* release : {"5.10.0-32-amd64", "6.8.0", "7.3-rc1", "7.3.8+deb13-amd64"}) {
    EXPECT_EQ(support_for(release), KernelSupport::kSupported) << release;
    EXPECT_THAT(how_to_get_module(release), HasSubstr("tapvm-dkms")) << release;
  }
  for (const char* release : {"4.19.300", "5.4.0", "5.9.16"}) {
    EXPECT_THAT(how_to_get_module(release), HasSubstr("needs Linux 5.10 or later")) << release;
  }
  for (const char* release : {"7.4.0-rc1", "7.10.2", "10.1.0"}) {
    EXPECT_THAT(how_to_get_module(release), HasSubstr("tapvm-dkms")) << release;
    EXPECT_THAT(how_to_get_module(release), HasSubstr("untested on kernels after 7.3")) << release;
  }
}

std::string user_verdict(const Program& program) {
  tvm_parameters limits = parameters();
  return failure_of([&] { open_user_session(program, limits); });
}

TEST(UserSession, ShowsARefusalWithOffsetReasonAndPlace) {
  const Program program =
      altered(compiled("probe begin {\n  println(pid() / tid())\n}"), [](const tvm_image& image) {
        for (const tvm_instruction& instruction :
             std::span(image.instructions, image.instruction_count)) {
          if (instruction.opcode == TVM_DIV) image.operands[instruction.first_operand].value = 4000;
        }
      });
  EXPECT_THAT(user_verdict(program),
              testing::ContainsRegex("t.tvm is refused at offset [0-9]+: .*register.*t.stp:2:17"));
}

TEST(UserSession, RefusesKernelProbesByName) {
  const Program program =
      altered(compiled("probe timer.s(1) { exit() }"),
              [](const tvm_image& image) { image.sites[0].kind = TVM_PROBE_KPROBE; });
  EXPECT_THAT(user_verdict(program), HasSubstr("probe timer.s(1) needs the kernel"));
}

tvm_site timer_site(s64 milliseconds, s64 spread = 0) {
  tvm_site site{};
  site.kind = TVM_PROBE_TIMER;
  site.amount = milliseconds * 1'000'000;
  site.spread = spread * 1'000'000;
  return site;
}

TEST(Timers, MakeUpLatePeriodsInOrderAndCountThoseGivenUp) {
  const Clock::time_point start;
  const tvm_site sites[] = {timer_site(25), {}, timer_site(10)};
  Timers timers(sites, start);
  std::vector<u32> fired;
  while (const auto tick = timers.take_due(start + 30ms)) fired.push_back(tick->site);
  EXPECT_THAT(fired, ElementsAre(2, 2, 0, 2));
  EXPECT_TRUE(timers.next_due() == start + 40ms);
  EXPECT_EQ(timers.take_due(start + 5040ms).value().missed, 500U);
}

TEST(Timers, VaryWithinTheirSpread) {
  Clock::time_point now;
  const tvm_site sites[] = {timer_site(10, 4)};
  Timers timers(sites, now);
  std::set<s64> intervals;
  for (int i = 0; i < 500; ++i) {
    const Clock::time_point due = timers.next_due().value();
    intervals.insert((due - std::exchange(now, due)) / 1ms);
    timers.take_due(now);
  }
  EXPECT_THAT(intervals, ElementsAre(6, 7, 8, 9, 10, 11, 12, 13));
}

TEST(CommandWords, NeedAShellOnlyForWhatAShellDoes) {
  EXPECT_THAT(command_words(R"( ls  -l 'a $b;' "c \"d\" \n" e\ f '' x=y a#b)"),
              ElementsAre("ls", "-l", "a $b;", "c \"d\" \\n", "e f", "", "x=y", "a#b"));
  for (const std::string command : {"ls *.c", "ls $HOME", "ls \"$HOME\"", "ls ~"}) {
    EXPECT_THAT(command_words(command), ElementsAre("/bin/sh", "-c", "exec " + command));
  }
  for (const char* command : {"a | b", "a; b", "a >f", "X=1 a", "exit 3", "a\nb", "(a)"}) {
    EXPECT_THAT(command_words(command), ElementsAre("/bin/sh", "-c", command));
  }
  EXPECT_THAT(failure_of([] { command_words("a 'b"); }), HasSubstr("unclosed '"));
  EXPECT_THAT(failure_of([] { command_words(" "); }), HasSubstr("empty"));
}

TEST(Backlog, KeepsTheNewestWholeLinesAndEveryMessageAndCountsTheRest) {
  Backlog backlog(20'000);
  backlog.add(Message{.text = "early"});
  for (int line = 0; line < 10'000; ++line) {
    backlog.add(Event{Print{(line == 0 ? "" : "\n") + std::to_string(line)}});
    backlog.overwrite_excess();
  }
  backlog.add(Event{Print{"\n"}});
  backlog.overwrite_excess();
  std::string out;
  std::string err;
  for (std::string frames; backlog.take(frames);) {
    take_frames(frames, "the backlog", [&](const RawFrame& frame) {
      if (const auto event = event_in(frame)) out += event->text();
      if (const auto message = message_in(frame)) err += as_text(*message, false);
    });
  }

  const int first = std::stoi(out);
  EXPECT_EQ(out, numbered_lines(first, 10'000));
  EXPECT_THAT(out.size(), AllOf(testing::Gt(15'000U), testing::Le(20'000U)));
  EXPECT_THAT(err, testing::StartsWith(fmt::format(
                       "early\nWARNING: overwrote the oldest {} lines of output ({} bytes)", first,
                       numbered_lines(0, first).size())));
  EXPECT_TRUE(backlog.empty());
}

class Reports : public Sandbox {
 protected:
  Program program_ = compiled("probe begin, timer.s(1), timer.s(2) { exit() }");
  Reporter reporter_{program_, parameters(), messages_};
  std::vector<tvm_site_report> sites_{3};
};

TEST_F(Reports, NameEveryLossByProbeAndCause) {
  tvm_status status{};
  reporter_.losses(status, sites_);
  EXPECT_THAT(said_, IsEmpty());

  status.records_dropped = 12;
  status.skipped[TVM_SKIP_LOCK] = 8;
  sites_[1].skipped[TVM_SKIP_LOCK] = 1;
  sites_[2].skipped[TVM_SKIP_LOCK] = 7;
  status.skipped[TVM_SKIP_RETURN] = sites_[1].skipped[TVM_SKIP_RETURN] = 3;
  reporter_.losses(status, sites_);
  EXPECT_THAT(said_, AllOf(HasSubstr("dropped the output of 12 hits"),
                           HasSubstr("probe timer.s(2): 7 hits skipped, as a lock"),
                           HasSubstr("probe timer.s(1): 1 hit skipped, as a lock"),
                           HasSubstr("probe timer.s(1): 3 returns missed"),
                           EndsWith("WARNING: Number of errors: 0, skipped probes: 11\n")));
}

TEST_F(Reports, NameEachRefusedSiteOnceAndNoticeWhenNoneIsLeft) {
  sites_[1].error = EINVAL;
  EXPECT_TRUE(reporter_.refused_sites(sites_));
  EXPECT_THAT(std::exchange(said_, ""), HasSubstr("probe timer.s(1) is not attached"));
  sites_[2].error = ENOENT;
  EXPECT_FALSE(reporter_.refused_sites(sites_));
  EXPECT_THAT(said_, AllOf(HasSubstr("timer.s(2)"), Not(HasSubstr("timer.s(1)"))));
}

TEST(Editor, GivesReturnProbesADefaultMaxactive) {
  const Program program = altered(compiled("probe timer.s(1), timer.ns(500000) { exit() }"),
                                  [](const tvm_image& image) {
                                    image.sites[0].kind = image.sites[1].kind = TVM_PROBE_KRETPROBE;
                                    image.sites[0].amount = 0;
                                  });
  Editor editor(program);
  editor.set_default_maxactive(77);
  const Program edited = editor.finish();
  EXPECT_EQ(edited.sites()[0].amount, 77);
  EXPECT_EQ(edited.sites()[1].amount, 500000);
}

}  // namespace
}  // namespace tapvm::loader
