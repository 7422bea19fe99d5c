// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/remote/ssh.hpp"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/child.hpp"
#include "loader/base/failure.hpp"
#include "loader/run/command_words.hpp"

namespace tapvm::loader {

namespace {

constexpr std::string_view kThisMachine = "direct://";
// Any login shell can read this. Dropbear's PATH lacks the usual place of `cmake --install`.
constexpr char kUsualFarCommand[] = "sh -c 'PATH=$PATH:/usr/local/bin; exec tapvm-run --serve'";

}  // namespace

void check_remote_address(const std::string& address) {
  constexpr char kForms[] = "write [USER@]HOST, or ssh://[USER@]HOST[:PORT]";
  if (address == kThisMachine) return;
  if (address.starts_with("unix:") ||
      (address.find("://") != std::string::npos && !address.starts_with("ssh://"))) {
    throw Failure(fmt::format("--remote {} is not supported: devices are reached by ssh", address),
                  kForms);
  }
  // ssh puts the name into a ProxyCommand, which a shell reads.
  const bool is_plain = address.find_first_of(" \t\r\n'\"`$\\;&|<>(){}") == std::string::npos;
  if (address.empty() || address.starts_with('-') || !is_plain) {
    throw Failure(fmt::format("--remote takes the name of a host, not '{}'", address), kForms);
  }
}

std::vector<std::string> serving_command(const std::string& address, const std::string& far_command,
                                         bool may_prompt) {
  const std::string command = far_command.empty() ? kUsualFarCommand : far_command + " --serve";
  // This shell stays, to be killed in ssh's place; tapvm-run then ends as when a link closes.
  if (address == kThisMachine) return {"/bin/sh", "-c", command + "; exit"};
  // These settings, meant for logins, would garble the link or keep the command from running.
  // OpenSSH before 8.7 lacks the last three. Our IgnoreUnknown takes the place of the user's, so it
  // must cover whatever that names.
  std::vector<std::string> words{"ssh",
                                 "-T",
                                 "-x",
                                 "-oRemoteCommand=none",
                                 "-oClearAllForwardings=yes",
                                 "-oPermitLocalCommand=no",
                                 "-oIgnoreUnknown=*",
                                 "-oStdinNull=no",
                                 "-oSessionType=default",
                                 "-oForkAfterAuthentication=no"};
  if (!may_prompt) words.emplace_back("-oBatchMode=yes");
  words.insert(words.end(), {"--", address, command});
  return words;
}

SshProcess::SshProcess(std::vector<std::string> words) {
  std::string program;
  try {
    program = find_program(words[0]);
  } catch (const Failure&) {
    throw Failure("--remote needs ssh, which is not on the PATH",
                  "install OpenSSH's client: on Debian, openssh-client");
  }
  const base::Invocation ssh(program, std::move(words));

  Pipe to_child;
  Pipe from_child;
  Pipe complaints;
  // A client of a ControlMaster handles SIGINT even if it was ignored.
  pid_ = base::start_child(ssh, {.input = to_child.read_end.get(),
                                 .output = from_child.write_end.get(),
                                 .errors = complaints.write_end.get(),
                                 .dies_with_parent = true,
                                 .ignored_signals = {SIGINT, SIGQUIT, SIGTERM, SIGHUP},
                                 .blocked_signals = std::vector{SIGINT}});
  if (pid_ < 0) throw system_failure("start ssh");
  input = std::move(to_child.write_end);
  output = std::move(from_child.read_end);
  errors = std::move(complaints.read_end);
}

std::optional<int> SshProcess::end(Clock::duration grace) {
  if (pid_ < 0) return std::nullopt;
  const pid_t pid = std::exchange(pid_, -1);
  const Clock::time_point give_up = Clock::now() + grace;
  int status = 0;
  while (::waitpid(pid, &status, WNOHANG) == 0) {
    if (Clock::now() >= give_up) ::kill(pid, SIGKILL);
    ::usleep(1000);
  }
  return WIFEXITED(status) ? std::optional(WEXITSTATUS(status)) : std::nullopt;
}

}  // namespace tapvm::loader
