// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/commands/tapvm/native.hpp"

#include <fmt/core.h>
#include <poll.h>

#include "compiler/native/build.hpp"
#include "compiler/native/kbuild.hpp"
#include "compiler/native/source.hpp"
#include "loader/base/files.hpp"
#include "loader/base/progress.hpp"
#include "loader/base/signals.hpp"
#include "loader/native/profile.hpp"

namespace tapvm::loader {

namespace {

// The loader knows one kind of failure.
template <typename Work>
auto reporting(const Work& work) try {
  return work();
} catch (const target::Error& error) {
  throw Failure(error.what(), error.hint());
}

native::BuildOptions build_options(const TapvmOptions& options, bool in_background) {
  return {native::find_toolchain(options.compile.target, options.make_variables), options.cache,
          in_background};
}

std::string source_for(const Program& program, std::vector<u32> handlers) {
  const native::Unit unit{program.bytes(), std::move(handlers)};
  return reporting([&] { return native::module_source({&unit, 1}); });
}

std::vector<u32> profiled_handlers(const Program& program, const std::string& path) {
  program.verify();
  return hot_handlers_in_profile(program, read_file(path, TVM_MAX_FILE_SIZE), path);
}

// Throws target::Error if it fails, and Failure if the user gives up.
std::string build_now(const std::string& source, const TapvmOptions& options, Messages& messages) {
  const Clock::time_point start = Clock::now();
  Signals signals;
  native::Build build(source, build_options(options, false));
  const Progress progress(messages, "Building native code");
  while (!build.is_over()) {
    wait_for({{signals.descriptor(), POLLIN}});
    if ((signals.take() & (kStopRequest | kDetachRequest)) != 0) {
      throw Failure("interrupted while building the native module");
    }
  }
  std::string module = build.module();
  messages.detail(fmt::format("Pass 4: {} a native module of {} bytes in {} ms.",
                              build.was_cached() ? "found cached" : "built", module.size(),
                              (Clock::now() - start) / std::chrono::milliseconds(1)));
  return module;
}

class BackgroundBuild final : public PendingModule {
 public:
  BackgroundBuild(std::string source, const TapvmOptions& options)
      : build_(std::move(source), build_options(options, true)) {}

  bool is_ready() override { return build_.is_over(); }
  std::string take() override {
    return reporting([this] { return build_.module(); });
  }

 private:
  native::Build build_;
};

void add_make_variable(TapvmOptions& options, const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == 0 || equals == std::string::npos || assignment.starts_with('-')) {
    throw Failure(fmt::format("-B takes NAME=VALUE, not '{}'", assignment));
  }
  options.make_variables.push_back(assignment);
}

bool is_required(const Program& program, const RunOptions& run) {
  return requires_native(program, run.engines, run.runtime == Runtime::kKernel);
}

}  // namespace

std::vector<Flag> native_flags(TapvmOptions& options) {
  return {
      {"-B", "NAME=VALUE", "Give make a variable when it builds a native module",
       [&](const std::string& assignment) { add_make_variable(options, assignment); }},
      {"--use-profile", "FILE", "Build just the handlers that are hot in this profile",
       store_in(options.profile_to_use)},
      {"--make-native", "FILE.ko", "Build one native module for the .tvm files named",
       store_in(options.module_to_make)},
  };
}

bool may_build_at_start(const Program& program, const TapvmOptions& options) {
  const RunOptions& run = options.common.run;
  const bool required = is_required(program, run);
  const bool has_profile = !options.profile_to_use.empty();
  if (has_profile && run.engines.engine != TVM_ENGINE_AUTO) {
    throw Failure("--use-profile chooses an engine for each handler, and --engine one for all",
                  "leave out one of them");
  }
  if (run.runtime != Runtime::kKernel || !run.engines.module_path.empty()) return false;
  if (required || has_profile || run.engines.native == NativeUse::kAtStart) return true;
  if (run.engines.native == NativeUse::kWhenHot && options.last_pass != kRunPass) {
    throw Failure("--native=hot finds the hot handlers by running the script",
                  "run it with `tapvm-run --save-profile FILE`, then give --use-profile FILE here");
  }
  return false;
}

std::string native_source(const Program& program, const TapvmOptions& options, Messages& messages) {
  const std::string& profile = options.profile_to_use;
  if (profile.empty()) return source_for(program, {});
  std::vector<u32> hot = profiled_handlers(program, profile);
  if (has_embedded_c(program)) return source_for(program, {});
  if (!hot.empty()) return source_for(program, std::move(hot));
  messages.warning(fmt::format("{} shows no hot handler, so no native code is built", profile));
  return {};
}

std::string native_module(const Program& program, const std::string& source,
                          const TapvmOptions& options, Messages& messages) try {
  return source.empty() ? source : build_now(source, options, messages);
} catch (const target::Error& error) {
  if (is_required(program, options.common.run)) throw Failure(error.what(), error.hint());
  messages.warning(
      fmt::format("{} the bytecode: {}", options.last_pass == kRunPass ? "running" : "writing only",
                  error.what()),
      error.hint());
  return {};
}

void keep_native_source(const std::string& source, const std::string& directory,
                        const TapvmOptions& options) {
  reporting([&] { native::lay_out(directory, source, native::kernel_id(options.compile.target)); });
}

void allow_background_builds(TapvmOptions& options) {
  options.common.run.engines.build = [&options](const Program& program, std::vector<u32> handlers) {
    return reporting([&] {
      return std::make_unique<BackgroundBuild>(source_for(program, std::move(handlers)), options);
    });
  };
}

void make_native(const std::vector<std::string>& paths, const TapvmOptions& options,
                 Messages& messages) {
  if (options.script || paths.empty()) {
    throw Failure("--make-native takes compiled programs", "write them with `tapvm -p4` first");
  }
  std::vector<Program> programs;
  std::vector<native::Unit> units;
  for (const std::string& path : paths) {
    const Program& program = programs.emplace_back(Program::from_file(path));
    program.verify();
    native::Unit& unit = units.emplace_back(native::Unit{program.bytes(), {}});
    if (!options.profile_to_use.empty()) {
      unit.handlers = profiled_handlers(program, options.profile_to_use);
      if (unit.handlers.empty()) throw Failure(options.profile_to_use + " shows no hot handler");
    }
  }
  write_file_atomically(options.module_to_make, reporting([&] {
                          return build_now(native::module_source(units), options, messages);
                        }));
}

}  // namespace tapvm::loader
