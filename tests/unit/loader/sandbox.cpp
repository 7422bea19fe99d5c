// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/loader/sandbox.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "loader/base/files.hpp"

namespace tapvm::loader {

void PrintTo(const Outcome& outcome, std::ostream* stream) {
  *stream << "status " << outcome.status << ", stdout "
          << testing::PrintToString(outcome.out.substr(0, 2000)) << ", stderr "
          << testing::PrintToString(outcome.err);
}

std::string failure_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Failure& failure) {
    return failure.what() + (" / " + failure.hint());
  }
  return {};
}

std::string numbered_lines(int first, int end) {
  std::string text;
  for (int number = first; number < end; ++number) text += std::to_string(number) + '\n';
  return text;
}

Sandbox::Sandbox() : directory_("/tmp/tapvm-test-XXXXXX") {
  if (::mkdtemp(directory_.data()) == nullptr) throw system_failure("create " + directory_);
  ::mkdir(path("bin").c_str(), 0700);
  for (const char* command : {"tapvm", "tapvm-run", "tapvm-merge"}) {
    write_file_atomically(
        path(std::string("bin/") + command),
        fmt::format("#!/bin/sh\nexec '{}/{}' --runtime=user \"$@\"\n", TAPVM_COMMANDS, command),
        0700);
  }
}

Sandbox::~Sandbox() {
  for (const pid_t pid : running_) {
    ::kill(pid, SIGKILL);
    ::waitpid(pid, nullptr, 0);
  }
  if (exists("run")) sh("tapvm-run -d '*'");
  std::filesystem::remove_all(directory_);
}

void Sandbox::write(const std::string& name, std::string_view bytes) const {
  std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
  write_file_atomically(path(name), bytes, 0700);
}

std::string Sandbox::read(const std::string& name) const {
  return exists(name) ? read_file(path(name), SIZE_MAX - 1) : "";
}

bool Sandbox::exists(const std::string& name) const {
  return ::access(path(name).c_str(), F_OK) == 0;
}

Sandbox::Process Sandbox::start(const std::string& command) {
  ++started_;
  Process process{0, fmt::format(".out{}", started_), fmt::format(".err{}", started_)};
  const std::string script = fmt::format(
      "cd {0}; export PATH={0}/bin:$PATH TAPVM_RUN_DIR={0}/run TAPVM_CACHE_DIR={0}/.cache "
      " TMPDIR={0} BUILT='{1}'\n"
      "exec </dev/null >{2} 2>{3}\n{4}",
      directory_, TAPVM_COMMANDS, process.out, process.err, command);
  process.pid = ::fork();
  if (process.pid < 0) throw system_failure("fork");
  if (process.pid == 0) {
    ::signal(SIGHUP, SIG_DFL);
    ::execl("/bin/sh", "sh", "-c", script.c_str(), nullptr);
    ::_exit(127);
  }
  running_.push_back(process.pid);
  return process;
}

Outcome Sandbox::finish(const Process& process) {
  int status = -1;
  await([&] { return ::waitpid(process.pid, &status, WNOHANG) != 0; });
  if (status != -1) std::erase(running_, process.pid);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read(process.out),
          read(process.err)};
}

Sandbox::Process Sandbox::start_script(const std::string& script, const std::string& options) {
  return start(fmt::format("exec tapvm -e '{}' {}", script, options));
}

void Sandbox::await(const std::function<bool()>& condition) const {
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(60);
  while (!condition()) {
    ASSERT_TRUE(Clock::now() < deadline) << "waited in vain";
    ::usleep(3000);
  }
}

void Sandbox::await_text(const std::string& name, std::string_view text) const {
  SCOPED_TRACE(std::string(text));
  await([&] { return read(name).find(text) != std::string::npos; });
}

}  // namespace tapvm::loader
