// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/child.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/descriptor.hpp"

namespace tapvm::base {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Child : public testing::Test {
 protected:
  void SetUp() override {
    int ends[2];
    ASSERT_EQ(::pipe2(ends, O_CLOEXEC), 0);
    read_end_ = Descriptor(ends[0]);
    write_end_ = Descriptor(ends[1]);
  }

  // All that was written, once no process has the pipe open.
  std::string heard() {
    write_end_ = Descriptor();
    std::string text;
    for (char byte = 0; ::read(read_end_.get(), &byte, 1) == 1;) text += byte;
    return text;
  }

  std::string output_of(const Invocation& invocation, ChildSetup setup = {}) {
    setup.output = write_end_.get();
    pid_ = start_child(invocation, setup);
    std::string text = heard();
    EXPECT_EQ(::waitpid(pid_, nullptr, 0), pid_);
    return text;
  }

  Descriptor read_end_;
  Descriptor write_end_;
  pid_t pid_ = -1;
};

TEST_F(Child, GetsItsWordsEnvironmentAndDescriptors) {
  const Invocation shell("sh", {"name", "-c", "echo $0 $A $HOME; readlink /proc/self/fd/0 >&2"},
                         std::vector<std::string>{"A=b"});
  EXPECT_EQ(output_of(shell, {.input = ChildSetup::kNullDevice, .errors = STDOUT_FILENO}),
            "name b\n/dev/null\n");
}

TEST_F(Child, ThatCannotRunIsAnErrorAndLeavesNoProcess) {
  const Invocation absent("/no/such/program", {"program"});
  const pid_t pid = start_child(absent, {});
  EXPECT_EQ(errno, ENOENT);
  EXPECT_EQ(pid, -1);
  EXPECT_EQ(::waitpid(-1, nullptr, WNOHANG), -1);
}

TEST_F(Child, HasTheSignalsThatItIsGivenAndLeavesOursAlone) {
  const auto before = std::signal(SIGPIPE, SIG_IGN);
  const std::string status = output_of({"cat", {"cat", "/proc/self/status"}},
                                       {.default_signals = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE},
                                        .ignored_signals = {SIGTERM},
                                        .blocked_signals = std::vector{SIGINT}});
  EXPECT_EQ(std::signal(SIGPIPE, before), SIG_IGN);
  EXPECT_THAT(status, AllOf(HasSubstr("SigBlk:\t0000000000000002\n"),
                            testing::ContainsRegex("SigIgn:\t[0-9a-f]{12}4000\n")));
  sigset_t ours;
  ::pthread_sigmask(SIG_SETMASK, nullptr, &ours);
  EXPECT_EQ(::sigismember(&ours, SIGINT), 0);
}

TEST_F(Child, OtherwiseHasOurMask) {
  sigset_t ours;
  sigset_t before;
  ::sigemptyset(&ours);
  ::sigaddset(&ours, SIGHUP);
  ::pthread_sigmask(SIG_SETMASK, &ours, &before);
  const std::string status = output_of({"cat", {"cat", "/proc/self/status"}});
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  EXPECT_THAT(status, HasSubstr("SigBlk:\t0000000000000001\n"));
}

TEST_F(Child, CanLeadAGroup) {
  const std::string group = output_of({"cut", {"cut", "-d ", "-f5", "/proc/self/stat"}},
                                      {.leads = ChildSetup::Leads::kGroup});
  EXPECT_EQ(group, std::to_string(pid_) + '\n');
}

TEST_F(Child, CanLeadASessionAndStartOneThatDiesWithIt) {
  const pid_t parent =
      fork_child({.output = write_end_.get(), .leads = ChildSetup::Leads::kSession});
  if (parent == 0) {
    const Invocation late("sh", {"sh", "-c", "sleep 5 > /dev/null; echo survived"});
    const bool has_started = start_child(late, {.dies_with_parent = true}) > 0;
    ::_exit(has_started && ::getsid(0) == ::getpid() ? 0 : 1);
  }
  EXPECT_EQ(heard(), "");
  int status = -1;
  EXPECT_EQ(::waitpid(parent, &status, 0), parent);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace tapvm::base
