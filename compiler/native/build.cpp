// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/native/build.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <ftw.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <sstream>

#include "base/child.hpp"
#include "compiler/native/kbuild.hpp"
#include "compiler/target/files/file.hpp"

namespace tapvm::native {
namespace {

using target::Error;

constexpr int kBackgroundNiceness = 5;
constexpr std::size_t kLogLinesShown = 30;
constexpr int kOpenDirectories = 8;

// The compile cache keeps modules too: each as the result of "compiling" its C and its recipe.
CompileOptions cache_key(const std::string& source, const Toolchain& toolchain) {
  CompileOptions key;
  key.scripts = {{"native module", source}};
  key.arguments = make_command(toolchain, toolchain.kernel_id);
  return key;
}

std::optional<std::string> find_cached(const std::string& source, const BuildOptions& options) {
  const CompileResult kept =
      cache::compile_cached(cache_key(source, options.toolchain), options.cache,
                            [](const CompileOptions&) { return CompileResult{}; });
  return kept.ok ? std::optional(kept.text) : std::nullopt;
}

void keep(const std::string& source, const BuildOptions& options, const std::string& module) {
  CompileResult result;
  result.ok = true;
  result.text = module;
  for (const char* name : {".config", "Module.symvers", "include/generated/utsrelease.h"}) {
    result.target_files.push_back(fmt::format("{}/{}", options.toolchain.tree, name));
  }
  cache::Policy policy = options.cache;
  policy.threshold = {};
  cache::compile_cached(cache_key(source, options.toolchain), policy,
                        [&](const CompileOptions&) { return result; });
}

// The cache would not notice a change in such a file.
bool includes_own_files(const std::string& source) {
  return source.find("include \"/") != std::string::npos ||
         source.find("include </") != std::string::npos;
}

// Kbuild cannot work in a path that means anything to make or the shell.
std::string make_directory() {
  const char* given = std::getenv("TMPDIR");
  std::string parent = given != nullptr ? given : "";
  const auto is_plain = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || std::strchr("/._-", byte) != nullptr;
  };
  if (!parent.starts_with('/') || !std::all_of(parent.begin(), parent.end(), is_plain)) {
    parent.assign("/tmp");
  }
  std::string path = parent + "/tapvm-native-XXXXXX";
  if (::mkdtemp(path.data()) == nullptr) {
    throw Error(fmt::format("cannot create a directory in {}: {}", parent, std::strerror(errno)),
                "set TMPDIR to a place that can be written");
  }
  return path;
}

// Without what a make that runs tapvm would pass down. The compiler's own files go with the rest.
std::vector<std::string> make_environment(const std::string& directory) {
  std::vector<std::string> kept{"TMPDIR=" + directory};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!text.starts_with("MAKE") && !text.starts_with("MFLAGS=") && !text.starts_with("TMPDIR=")) {
      kept.emplace_back(text);
    }
  }
  return kept;
}

// In a process group of its own, so that all of it can be ended.
pid_t spawn(const std::vector<std::string>& command, std::vector<std::string> environment,
            const std::string& log_path) {
  const base::Descriptor log(::open(log_path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  if (!log) throw Error(fmt::format("cannot write {}: {}", log_path, std::strerror(errno)));
  const base::Invocation make(command[0], command, std::move(environment));
  const pid_t child = base::start_child(make, {.input = base::ChildSetup::kNullDevice,
                                               .output = log.get(),
                                               .errors = log.get(),
                                               .leads = base::ChildSetup::Leads::kGroup,
                                               .default_signals = {SIGPIPE},
                                               .blocked_signals = std::vector<int>{}});
  if (child < 0) throw Error(fmt::format("cannot run {}: {}", command[0], std::strerror(errno)));
  return child;
}

}  // namespace

Build::Build(std::string source, BuildOptions options)
    : source_(std::move(source)), options_(std::move(options)) {
  if (includes_own_files(source_)) options_.cache.mode = cache::Mode::kOff;
  cached_ = find_cached(source_, options_);
  if (cached_) return;
  directory_ = make_directory();
  try {
    start();
  } catch (const Error&) {
    remove_files();
    throw;
  }
}

Build::~Build() {
  if (!is_over()) {
    ::kill(-make_, SIGKILL);
    while (::waitpid(make_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }
  remove_files();
}

void Build::start() {
  lay_out(directory_, source_, options_.toolchain.kernel_id);
  make_ =
      spawn(make_command(options_.toolchain, directory_), make_environment(directory_), log_path());
  if (options_.in_background) {
    ::setpriority(PRIO_PGRP, static_cast<id_t>(make_),
                  ::getpriority(PRIO_PROCESS, 0) + kBackgroundNiceness);
  }
}

void Build::remove_files() const {
  if (directory_.empty()) return;
  const auto remove = [](const char* path, const struct stat*, int, FTW*) {
    static_cast<void>(std::remove(path));
    return 0;
  };
  ::nftw(directory_.c_str(), remove, kOpenDirectories, FTW_DEPTH | FTW_PHYS);
}

bool Build::is_over() {
  if (cached_ || wait_status_) return true;
  int status = -1;
  if (::waitpid(make_, &status, WNOHANG) != 0) wait_status_ = status;
  return wait_status_.has_value();
}

std::string Build::module() {
  if (cached_) return *cached_;
  const std::optional<std::string> built = target::read_file(module_path(directory_));
  if (wait_status_ != 0 || !built) throw failure();
  keep(source_, options_, *built);
  return *built;
}

Error Build::failure() const {
  std::istringstream log(target::read_file(log_path()).value_or(""));
  std::vector<std::string> lines;
  const std::string here = directory_ + '/';
  for (std::string line; std::getline(log, line) && lines.size() < kLogLinesShown;) {
    for (std::size_t at = 0; (at = line.find(here, at)) != std::string::npos;) {
      line.erase(at, here.size());
    }
    // Once something has said what is wrong, make only repeats that it failed.
    if (lines.empty() || !line.starts_with("make")) lines.push_back(line);
  }
  return Error(fmt::format("the native module cannot be built:\n{}", fmt::join(lines, "\n")),
               "-k keeps the C, and -B gives make a variable such as CC or CROSS_COMPILE");
}

}  // namespace tapvm::native
