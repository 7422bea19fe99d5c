// SPDX-License-Identifier: GPL-2.0-or-later
// Colour and progress, on a pseudo-terminal and off it.

#include <fcntl.h>
#include <termios.h>
#include <unistd.h>

#include <cstdlib>

#include "loader/base/progress.hpp"
#include "tests/unit/loader/sandbox.hpp"

namespace tapvm::loader {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr char kWarns[] = R"(tapvm -e 'probe oneshot { warn("w"); println(1) }' )";
constexpr char kPlainWarning[] = "WARNING: w\n";
constexpr char kColoredWarning[] = "\033[1;35mWARNING:\033[0m w\n";

class Terminal : public Sandbox {
 protected:
  void SetUp() override {
    ASSERT_TRUE(master_);
    ASSERT_EQ(::unlockpt(master_.get()), 0);
    name_ = ::ptsname(master_.get());
    slave_ = Descriptor(::open(name_.c_str(), O_RDWR | O_NOCTTY | O_CLOEXEC));
    termios modes{};
    ::cfmakeraw(&modes);
    ASSERT_EQ(::tcsetattr(slave_.get(), TCSANOW, &modes), 0);
  }

  Process start_on_terminal(const std::string& command) {
    return start("export TERM=xterm NO_COLOR=; exec 2>" + name_ + "; " + command);
  }

  void await_shown(std::string_view text) {
    await([&] {
      char bytes[4096];
      const ssize_t size = ::read(master_.get(), bytes, sizeof bytes);
      if (size > 0) shown_.append(bytes, static_cast<std::size_t>(size));
      return shown_.find(text) != std::string::npos;
    });
  }

  // All that the terminal got up to the process's end.
  std::string shown_by(const Process& process) {
    finish(process);
    write_all(slave_.get(), "\a", name_);
    await_shown("\a");
    shown_.pop_back();
    return std::exchange(shown_, {});
  }

  // A loaded host can make any run show progress.
  std::string shown_by(const std::string& command) {
    std::string text = shown_by(start_on_terminal(command));
    for (std::size_t at = 0; (at = text.find('\r')) != std::string::npos;) {
      text.erase(at, text.find('K', at) + 1 - at);
    }
    return text;
  }

 private:
  Descriptor master_{::posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)};
  Descriptor slave_;
  std::string name_;
  std::string shown_;
};

TEST_F(Terminal, ColoursAMistakeInTheOptionsAsTheyAsk) {
  EXPECT_THAT(shown_by("tapvm --bogus"), StartsWith("\033["));
  EXPECT_THAT(shown_by("tapvm --bogus --color=never"), StartsWith("ERROR: "));
  EXPECT_THAT(sh("tapvm -T x --color=always").err, StartsWith("\033["));
}

TEST_F(Terminal, GetsColourUnlessItIsDeclined) {
  const std::string warns = kWarns;
  EXPECT_EQ(shown_by(warns), kColoredWarning);
  EXPECT_EQ(shown_by(warns + "--colour"), kColoredWarning);
  EXPECT_EQ(shown_by(warns + "--color=never"), kPlainWarning);
  EXPECT_EQ(shown_by("NO_COLOR=1 " + warns), kPlainWarning);
  EXPECT_EQ(shown_by("TERM=dumb " + warns), kPlainWarning);
  EXPECT_EQ(shown_by(warns + "--format=json --color=always"),
            "{\"type\":\"warning\",\"message\":\"w\"}\n");
}

TEST_F(Terminal, IsTheOnlyPlaceForColourUnlessItIsForced) {
  const std::string warns = std::string("TERM=xterm ") + kWarns;
  EXPECT_EQ(sh(warns + "--color"), (Outcome{0, "1\n", kPlainWarning}));
  EXPECT_EQ(sh(warns + "--color=always"), (Outcome{0, "1\n", kColoredWarning}));
  EXPECT_THAT(sh(warns + "--color=red"), FailsWith("auto, always or never"));
}

TEST_F(Terminal, ShowsTheCompilersDiagnosticsInColour) {
  EXPECT_EQ(shown_by("tapvm -e 'probe begin { prinln(1) }'"),
            "\033[1m<input>:1:15:\033[0m \033[1;31merror:\033[0m unknown function 'prinln'\n"
            "    probe begin { prinln(1) }\n"
            "\033[1;32m                  ^~~~~~\033[0m\n"
            "\033[1;36m  hint:\033[0m did you mean 'println'?\n");
}

TEST_F(Terminal, LeavesNoColourInADetachedSession) {
  shown_by(R"(tapvm -F -m kept -e 'probe begin { exit() } probe end { warn("w") }')");
  EXPECT_EQ(sh("tapvm-run -A kept").err, kPlainWarning);
}

TEST_F(Terminal, IsNotSentAPicture) {
  EXPECT_THAT(shown_by(std::string(kWarns) + "--format=flamegraph >&2"),
              AllOf(HasSubstr("add -o FILE.svg"), Not(HasSubstr("<svg"))));
}

TEST_F(Terminal, ShowsASlowStartAndThenErasesIt) {
  // The begin probe cannot end until its output is read.
  const Process process = start_on_terminal(
      "tapvm -s 1 -e 'probe begin { for (i = 0; i < 700000; i++) println(i); exit() }' |"
      " { until [ -e go ]; do sleep 0.05; done; cat >/dev/null; }");
  await_shown("\rStarting 1 probe... ");
  write("go", "");
  EXPECT_THAT(shown_by(process), EndsWith(" s\033[K\r\033[K"));
}

TEST_F(Terminal, ProgressYieldsToMessagesAndFitsOneLine) {
  messages_.set_style({.progress = true});
  messages_.show_status(std::string(5000, 'x'));
  EXPECT_EQ(said_.size(),
            std::string("\r\033[K").size() + terminal_size(STDERR_FILENO).columns - 1);
  said_.clear();
  messages_.note("hello");
  messages_.show_status({});
  EXPECT_EQ(said_, "\r\033[Khello\n");
}

TEST_F(Terminal, ProgressHasABarWhereTheSizeIsKnown) {
  Pipe pipe;
  Messages messages([&](std::string_view text) { write_all(pipe.write_end.get(), text, "pipe"); });
  messages.set_style({.progress = true});
  Progress progress(messages, "Indexing");
  progress.advance(1, 4, "ext4");
  std::string shown;
  while (shown.find('%') == std::string::npos) read_some(pipe.read_end.get(), shown, 4096, "pipe");
  EXPECT_THAT(shown,
              AllOf(StartsWith("\rIndexing... "), HasSubstr("[#####               ]  25% ext4")));
}

}  // namespace
}  // namespace tapvm::loader
