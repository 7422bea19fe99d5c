// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/commands/tapvm/options.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <cstring>

#include "compiler/conditions.hpp"
#include "loader/base/text.hpp"
#include "loader/commands/tapvm/native.hpp"
#include "loader/commands/tapvm/remote.hpp"

namespace tapvm::loader {

namespace {

using Value = const std::string&;

constexpr char kUsage[] =
    "Usage: tapvm [OPTIONS] FILE [ARGUMENTS]       Run a script; - is standard input\n"
    "       tapvm [OPTIONS] -e SCRIPT [ARGUMENTS]\n"
    "       tapvm [OPTIONS] -l PROBE               List probe points\n"
    "       tapvm [OPTIONS] --example [NAME]       Run a script of the toolbox, or list them\n"
    "       tapvm --check                          Say what this machine can do\n"
    "Runs SystemTap scripts as verified bytecode. Any other option of stap is accepted or "
    "explained.";

void set_script(TapvmOptions& options, Value text) {
  if (options.script) {
    throw Failure("only one of -e, -l and -L can be given, once", "add more scripts with -E");
  }
  options.script = text;
}

Flag::Action set_goal(TapvmOptions& options, Goal goal) {
  return [&options, goal](Value value) {
    if (options.compile.goal != Goal::kBytecode) {
      throw Failure("only one of -l, -L, --describe and the --dump options can be given, once");
    }
    options.compile.goal = goal;
    if (goal == Goal::kListProbes || goal == Goal::kListVariables || goal == Goal::kDescribe)
      set_script(options, value);
  };
}

void set_timeout(TapvmOptions& options, Value text) {
  char* end = nullptr;
  const double seconds = std::strtod(text.c_str(), &end);
  if (*end != '\0' || !(seconds > 0 && seconds <= INT32_MAX)) {
    throw Failure(fmt::format("-T takes a positive number of seconds, not '{}'", text));
  }
  options.common.run.settings[setting::kTimeoutMilliseconds] =
      std::to_string(static_cast<u64>(std::ceil(seconds * 1000)));
}

void set_name(TapvmOptions& options, std::string name) {
  if (name.ends_with(".tvm") || name.ends_with(".ko")) name.erase(name.rfind('.'));
  if (name.empty() || name.ends_with('/')) throw Failure("-m needs a name, as in -m trace");
  options.name = std::move(name);
}

void set_compatible(TapvmOptions& options, Value version) {
  if (version.empty() || ::strverscmp(version.c_str(), kLanguageVersion.data()) > 0) {
    throw Failure(fmt::format("--compatible takes a SystemTap version up to {}, not '{}'",
                              kLanguageVersion, version));
  }
  if (::strverscmp(version.c_str(), "1.5") < 0) {
    options.common.warnings.push_back(fmt::format(
        "--compatible={} does not restore how %p prints, or make @sum of nothing fail", version));
  }
  options.compile.compatible = version;
}

void set_facts(TapvmOptions& options, Value name) {
  options.compile.target.source = target::parse_source(name);
  if (!options.compile.target.source) {
    throw Failure(fmt::format("--facts is index, dwarf, btf or symbols, not '{}'", name));
  }
}

std::vector<Flag> script_flags(TapvmOptions& options) {
  CompileOptions& compile = options.compile;
  return {
      {"-e", "SCRIPT", "Run SCRIPT", [&](Value text) { set_script(options, text); }},
      {"--symbolize", "PROFILE",
       "Name a pprof profile's frames from the files or folders that follow",
       store_in(options.profile_to_name)},
      {"--example", nullptr, "Run the toolbox's script of that name; with no name, list them",
       set_to(options.example)},
      {"-E", "SCRIPT", "Run SCRIPT as well as the main one", append_to(options.extra_scripts)},
      {"-I", "DIR", "Search DIR for library scripts", append_to(compile.include_directories)},
      {"-p", "1-5", "Stop after: parse, elaborate, translate, write NAME.tvm, run",
       [&](Value pass) { options.last_pass = parse_option_number("-p", pass, 1, kRunPass); }},
      {"-m", "NAME", "Write NAME.tvm, and call a detached session NAME",
       [&](Value name) { set_name(options, name); }},
      {"-k", nullptr, "Keep the bytecode, its listing and any C in a temporary directory",
       set_to(options.keep_files)},
      {"-g", nullptr, "Guru mode: allow embedded C, and changes to the traced machine",
       set_to(compile.guru)},
      {"-u", nullptr, "Do not optimize", set_to(compile.optimize, false)},
      {"-W", nullptr, "Treat compile-time warnings as errors", set_to(compile.warnings_are_errors)},
      {"--skip-badvars", nullptr, "Read 0 from $variables that cannot be had",
       set_to(compile.skip_bad_variables)},
      {"--compatible", "VERSION", "Accept the language of an older SystemTap",
       [&](Value version) { set_compatible(options, version); }},
      {"--no-global-var-display", nullptr, "Do not print unread globals at the end",
       set_to(compile.show_unread_globals, false)},
  };
}

std::vector<Flag> run_flags(TapvmOptions& options) {
  CommonOptions& common = options.common;
  return {
      {"-D", "NAME=VALUE", "Set a limit, such as MAXACTION", define_limit(common)},
      {"-G", "NAME=VALUE", "Set a global's initial value", append_to(common.run.globals)},
      {"-T", "SECONDS", "End the script after this long",
       [&](Value seconds) { set_timeout(options, seconds); }},
      {"-s", "MB", "Give each CPU this much output buffer", set_buffer_size(common)},
      {"-b", nullptr, "Write a file for each CPU; tapvm-merge joins them",
       turn_on(common, setting::kBulk)},
      {"-F", nullptr, "Detach once started; tapvm-run -A attaches", set_to(common.run.detach)},
      {"--suppress-time-limits", nullptr, "Allow as much time as the module does; needs -g",
       turn_on(common, setting::kSuppressTimeLimits)},
  };
}

std::vector<Flag> target_flags(TapvmOptions& options) {
  target::TargetOptions& target = options.compile.target;
  return {
      {"-r", "RELEASE|DIR", "Compile for this kernel or build tree",
       [&](Value kernel) { target.kernel = options.kernels.emplace_back(kernel); }},
      {"-a", "ARCH", "Compile for this architecture", store_in(target.architecture)},
      {"--sysroot", "DIR", "Look for the target's files under DIR", store_in(target.sysroot)},
      {"-d", "FILE", "Compile this file's symbols and unwind tables into the script",
       append_to(options.compile.user_files)},
      {"--ldd", nullptr, "Include those of the programs' libraries too",
       set_to(options.compile.user_libraries)},
      {"--index", "FILE", "Learn about the kernel from this index",
       [&](Value path) { target.index = options.indexes.emplace_back(path); }},
      {"--make-index", "FILE", "Distil the kernel's DWARF into an index",
       store_in(options.index_to_make)},
      {"--facts", "SOURCE", "Use only this: index, dwarf, btf or symbols",
       [&](Value name) { set_facts(options, name); }},
  };
}

std::vector<Flag> cache_flags(TapvmOptions& options) {
  return {
      {"--disable-cache", nullptr, "Neither use nor keep a cached compilation",
       [&](Value) { options.cache.mode = cache::Mode::kOff; }},
      {"--poison-cache", nullptr, "Compile afresh",
       [&](Value) { options.cache.mode = cache::Mode::kRefresh; }},
      {"--clean-cache", nullptr, "Empty the cache, and exit", set_to(options.clean_cache)},
  };
}

std::vector<Flag> listing_flags(TapvmOptions& options) {
  return {
      {"--check", nullptr, "Say what this machine can do, and how to cure each lack",
       set_to(options.check)},
      {"-l", "PROBE", "List the matching probe points; a bare name searches every kind",
       set_goal(options, Goal::kListProbes)},
      {"-L", "PROBE", "List them with their variables, or the members of 'struct NAME'",
       set_goal(options, Goal::kListVariables)},
      {"--describe", "NAME", "Explain the library's functions, aliases and macros that match",
       set_goal(options, Goal::kDescribe)},
      {"--language-server", nullptr, "Serve an editor on standard input and output",
       set_to(options.serves_editor)},
      {"--dump-probe-types", nullptr, "List the kinds of probe point",
       set_goal(options, Goal::kDumpProbeTypes)},
      {"--dump-probe-aliases", nullptr, "List the library's probe aliases",
       set_goal(options, Goal::kDumpProbeAliases)},
      {"--dump-functions", nullptr, "List the library's functions",
       set_goal(options, Goal::kDumpFunctions)},
  };
}

}  // namespace

Syntax tapvm_syntax(TapvmOptions& options) {
  Syntax syntax{"tapvm", kUsage, common_flags(options.common)};
  for (const auto flags : {run_flags, script_flags, target_flags, remote_flags, native_flags,
                           cache_flags, listing_flags, stap_only_flags}) {
    syntax.add(flags(options));
  }
  return syntax;
}

}  // namespace tapvm::loader
