// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/commands/common.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "kvm-module/tapvm.h"
#include "loader/base/files.hpp"
#include "loader/base/text.hpp"
#include "loader/program/limits.hpp"

namespace tapvm::loader {

namespace {

Runtime parse_runtime(const std::string& name) {
  if (name == "kernel") return Runtime::kKernel;
  if (name == "user") return Runtime::kUser;
  throw Failure(fmt::format("there is no {} runtime", name),
                "--runtime is kernel, which runs every script, or user");
}

Format parse_format(const std::string& name) {
  if (name == "text") return Format::kText;
  if (name == "json") return Format::kJson;
  if (name == "folded") return Format::kFolded;
  if (name == "flamegraph") return Format::kFlameGraph;
  if (name == "pprof") return Format::kPprof;
  if (name == "timeline") return Format::kTimeline;
  throw Failure(fmt::format("there is no format called '{}'", name),
                "--format is text, json, folded, flamegraph, pprof or timeline");
}

std::optional<ColorChoice> color_named(std::string_view when) {
  // The parser gives a switch with no value as "true".
  if (when == "auto" || when == "true" || when.empty()) return ColorChoice::kAuto;
  if (when == "always") return ColorChoice::kAlways;
  if (when == "never") return ColorChoice::kNever;
  return std::nullopt;
}

ColorChoice parse_color(const std::string& when) {
  if (const auto color = color_named(when)) return *color;
  throw Failure(fmt::format("--color is auto, always or never, not '{}'", when));
}

// So that even a mistake in the options is reported as they ask.
Style style_before_parsing(const std::vector<std::string>& arguments) {
  bool json = false;
  ColorChoice color = ColorChoice::kAuto;
  for (std::size_t i = 0; i < arguments.size() && arguments[i] != "--"; ++i) {
    const std::string_view argument = arguments[i];
    const std::string_view name = argument.substr(0, argument.find('='));
    const bool has_value = name != argument;
    const std::string_view value = has_value ? argument.substr(name.size() + 1) : "";
    if (name.starts_with("--fo") && std::string_view("--format").starts_with(name)) {
      json = has_value ? value == "json" : i + 1 < arguments.size() && arguments[i + 1] == "json";
    } else if (name.starts_with("--col")) {
      color = color_named(value).value_or(ColorChoice::kAuto);
    }
  }
  return choose_style(json, color);
}

Rotation parse_rotation(const std::string& text) {
  const std::size_t comma = text.find(',');
  Rotation rotation;
  rotation.bytes = u64{parse_option_number("-S", text.substr(0, comma), 1, INT32_MAX)} << 20;
  if (comma != std::string::npos) {
    rotation.files = parse_option_number("-S", text.substr(comma + 1), 0, INT32_MAX);
  }
  return rotation;
}

// Otherwise the first file opened would become, say, standard output.
void occupy_standard_descriptors() {
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(number, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);
  }
}

}  // namespace

std::vector<Flag> common_flags(CommonOptions& options) {
  using Value = const std::string&;
  RunOptions& run = options.run;
  return {
      {"-h,--help", nullptr, "Show this help", set_to(options.wants_help)},
      {"-V,--version", nullptr, "Show the version", set_to(options.wants_version)},
      {"-v,--verbose", nullptr, "Say more; may be repeated", [&](Value) { ++options.verbosity; }},
      {"-w", nullptr, "Suppress warnings, but for lost output and hits", set_to(options.quiet)},
      {"-c", "COMMAND", "Run COMMAND as target(), and end when it does",
       [&](Value command) { run.command = command; }},
      {"-x", "PID", "Make this process and its descendants targets; may be repeated",
       [&](Value pid) {
         run.targets.pids.push_back(parse_option_number("-x", pid, 1, INT32_MAX));
       }},
      {"--cgroup", "PATH", "Make the processes in this cgroup targets; may be repeated",
       append_to(run.targets.cgroups)},
      {"--name", "NAME", "Make the processes of this name targets; may be repeated",
       append_to(run.targets.names)},
      {"--target-namespaces", "PID", "Have ns_pid() and its kin give ids as this process sees them",
       set_namespaces(options)},
      {"-o", "FILE", "Write output to FILE, a strftime pattern", store_in(run.output.path)},
      {"-S", "MB[,N]", "Start a new file after MB megabytes; keep the last N",
       [&](Value limits) { run.output.rotation = parse_rotation(limits); }},
      {"--append", nullptr, "Add to the file of -o, or to the series of -S, that is there",
       set_to(run.output.appends)},
      {"--format", "NAME", "Write output as text, json, folded, flamegraph, pprof or timeline",
       [&](Value name) { run.output.format = parse_format(name); }},
      {"-t", nullptr, "Report each probe's hits, times and engine",
       turn_on(options, setting::kTiming)},
      {"--runtime", "kernel|user", "Where the script runs; user needs no root and no module",
       [&](Value name) { run.runtime = parse_runtime(name); }},
      {"--engine", "NAME", "What runs the handlers: interpreter, jit, native or auto",
       [&](Value name) { run.engines.engine = parse_engine(name); }},
      {"--native", nullptr, "Use native code if it can be had; --native=hot waits for hot handlers",
       [&](Value word) { run.engines.native = parse_native_use(word); }},
      {"--native-module", "FILE.ko", "Take the native code from this module",
       store_in(run.engines.module_path)},
      {"--save-profile", "FILE", "Write each probe's hits to FILE, for tapvm --use-profile",
       store_in(run.engines.profile_path)},
      {"--suppress-handler-errors", nullptr, "Only count run-time errors and skipped hits",
       turn_on(options, setting::kSuppressErrors)},
      {"--notify", nullptr, "Tell systemd when the probes are armed, in a unit of Type=notify",
       set_to(run.notifies)},
      {"--trace-loader", nullptr, "Let probes fire in this command's own system calls",
       turn_on(options, setting::kTraceLoader)},
      {"--color,--colour", nullptr,
       "Colour messages: --color=auto (on a terminal), always or never", set_color(options)},
  };
}

Flag::Action define_limit(CommonOptions& options) {
  return [&options](const std::string& definition) {
    std::string warning = add_define(definition, options.run.settings);
    if (!warning.empty()) options.warnings.push_back(std::move(warning));
  };
}

Flag::Action set_buffer_size(CommonOptions& options) {
  return [&options](const std::string& megabytes) {
    options.run.settings[setting::kBufferMegabytes] = std::to_string(
        parse_option_number("the buffer size in megabytes", megabytes, 1, kMaxBufferMegabytes));
  };
}

Flag::Action set_namespaces(CommonOptions& options) {
  return [&options](const std::string& pid) {
    options.run.namespaces_pid = parse_option_number("--target-namespaces", pid, 1, INT32_MAX);
  };
}

Flag::Action set_color(CommonOptions& options) {
  return [&options](const std::string& when) { options.color = parse_color(when); };
}

Flag::Action turn_on(CommonOptions& options, const char* setting) {
  return [&options, setting](const std::string&) { options.run.settings[setting] = '1'; };
}

Flag::Action warn_that(CommonOptions& options, const char* warning) {
  return [&options, warning](const std::string&) { options.warnings.emplace_back(warning); };
}

bool answer_query(const CommonOptions& options, const Syntax& syntax) {
  if (options.wants_help) {
    write_standard_output(help_text(syntax));
  } else if (options.wants_version) {
    write_standard_output(fmt::format("{} {} (bytecode format {}, module interface {})\n",
                                      syntax.command, TAPVM_VERSION, TVM_FORMAT_VERSION,
                                      TAPVM_INTERFACE_VERSION));
  }
  return options.wants_help || options.wants_version;
}

void set_up_messages(const CommonOptions& options, Messages& messages) {
  messages.set_style(choose_style(options.run.output.format == Format::kJson, options.color));
  messages.set_verbosity(options.verbosity);
  if (options.quiet) messages.suppress_warnings();
  for (const std::string& warning : options.warnings) messages.warning(warning);
}

int run_command(int argc, char** argv,
                const std::function<int(std::vector<std::string>, Messages&)>& command) {
  occupy_standard_descriptors();
  Messages messages;
  try {
    std::vector<std::string> arguments(argv + (argc > 0 ? 1 : 0), argv + argc);
    messages.set_style(style_before_parsing(arguments));
    return command(std::move(arguments), messages);
  } catch (const Failure& failure) {
    messages.error(failure);
  } catch (const std::bad_alloc&) {
    messages.error("out of memory");
  } catch (const std::exception& error) {
    messages.error(error.what());
  }
  return EXIT_FAILURE;
}

}  // namespace tapvm::loader
