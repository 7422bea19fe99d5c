// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/run/run.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "bytecode/format/user_table.h"
#include "loader/program/editor.hpp"
#include "loader/program/file_match.hpp"
#include "loader/program/kernel_match.hpp"
#include "loader/program/limits.hpp"
#include "loader/run/supervisor.hpp"
#include "loader/run/targets.hpp"

namespace tapvm::loader {

namespace {

// As output_format() gives it.
const char* format_for_script(Format format) {
  if (is_of_stacks(format)) return "stacks";
  return format == Format::kTimeline ? "timeline" : format == Format::kJson ? "json" : "text";
}

Program with_overrides(Program program, const RunOptions& options, const Settings& settings) {
  const auto maxactive = defined_limit(settings, "KRETACTIVE");
  const auto reply_size = defined_limit(settings, "STP_PROCFS_BUFSIZE");
  std::vector<std::string> globals = options.globals;
  if (options.output.format != Format::kText && program.has_global("__output_format")) {
    globals.push_back(std::string("__output_format=") + format_for_script(options.output.format));
  }
  if (globals.empty() && !maxactive && !reply_size && program.native_module().empty()) {
    return program;
  }
  Editor editor(program);
  editor.set_native_module({});  // The runtime would only keep a copy.
  for (const std::string& assignment : globals) editor.set_global(assignment);
  if (maxactive) editor.set_default_maxactive(*maxactive);
  if (reply_size) editor.set_reply_size(*reply_size);
  return editor.finish();
}

void set_time_zone(tvm_parameters& parameters) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  if (::localtime_r(&now, &local) == nullptr) return;
  parameters.zone_offset = static_cast<s32>(local.tm_gmtoff);
  std::strftime(parameters.zone_name, sizeof parameters.zone_name, "%Z", &local);
}

// The name of a folder in /proc/systemtap is shorter than a session's, and has no dots.
void set_name(std::string name, tvm_parameters& parameters) {
  if (name.empty()) name = fmt::format("tapvm_{}", ::getpid());
  std::replace(name.begin(), name.end(), '.', '_');
  name.copy(parameters.name, sizeof parameters.name - 1);
}

bool prints_stacks(const Program& program) {
  const std::span meanings(program.image().meanings, program.image().meaning_count);
  return std::ranges::find(meanings, TVM_MEANS_STACK, &tvm_meaning::kind) != meanings.end();
}

// The usual limits would cut the outer frames, by which stacks are merged.
void allow_deep_stacks(const Program& program, const Settings& settings,
                       tvm_parameters& parameters) {
  constexpr u32 kDepth = 64;
  constexpr u32 kAddressSize = sizeof "0x" + 2 * sizeof(long);
  constexpr u32 kDeepest = 256;
  constexpr u32 kStacks = sizeof(long) == 8 ? 8192 : 4096;
  // A frame of a placed stack takes far less of a string than an address does.
  constexpr u32 kPlacedDepth = sizeof(long) == 8 ? kDeepest : 128;
  const bool has_own_depth = defined_limit(settings, "MAXBACKTRACE").has_value();
  if (!has_own_depth) parameters.backtrace_depth = kDepth;
  if (!defined_limit(settings, "MAXSTRINGLEN")) {
    // With room for the mark of a cut.
    const u32 needed = (std::min(parameters.backtrace_depth, kDeepest) + 1) * kAddressSize;
    parameters.string_size = std::max(parameters.string_size, needed);
  }
  // Placed stacks are also fewer, as those of different processes can be equal.
  if ((program.user_needs() & ~TVM_USER_CANNOT_WAIT) ==
      (TVM_USER_NEEDS_RULES | TVM_USER_NEEDS_LOADER)) {
    if (!has_own_depth) parameters.backtrace_depth = kPlacedDepth;
  } else if (!defined_limit(settings, "MAXMAPENTRIES")) {
    parameters.map_entries = kStacks;
  }
}

// So that a long run is not lost for a mistyped path.
void require_writable(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  const std::string directory = slash == std::string::npos ? "." : path.substr(0, slash + 1);
  if (::access(directory.c_str(), W_OK) != 0) throw system_failure("write " + path);
  if (::access((path + '/').c_str(), F_OK) == 0) throw system_failure("write " + path, EISDIR);
}

}  // namespace

void check_run_options(const RunOptions& options) {
  check_engine_options(options.engines, options.runtime == Runtime::kKernel);
  check_output_options(options.output);
  if (options.detach && is_one_document(options.output.format) && options.output.path.empty()) {
    throw Failure("a detached session needs a file for " + document_name(options.output.format),
                  "add -o FILE");
  }
  check_target_options(options);
  if (options.command && options.detach) {
    throw Failure("a script that runs a command (-c) cannot be detached",
                  "start the command yourself, and give its process id with -x");
  }
}

int run_program(Program program, RunOptions options, Messages& messages) {
  check_run_options(options);
  settle_targets(options, messages);
  warn_if_targets_are_unused(program, options, messages);
  Settings settings = options.settings;
  settings.merge(program.settings());
  if (!settings.contains(setting::kBulk)) {
    require_file_for_rotation(options.output);
  } else if (options.output.appends) {
    throw Failure("--append cannot add to the files of bulk mode (-b), which are of one run",
                  "leave out --append, and put the time in the name: -o trace-%F-%T");
  } else if (options.output.format != Format::kText) {
    throw Failure("bulk mode (-b) has a format of its own, so it cannot take --format",
                  "leave out one of them, or give --format to tapvm-merge");
  }
  const bool in_kernel = options.runtime == Runtime::kKernel;
  if (in_kernel) require_matching_kernel(program, RunningKernel::here());
  Subjects subjects{options.targets, options.namespaces_pid};
  if (in_kernel) subjects.files = match_files(program, options.targets);
  if (!options.engines.profile_path.empty()) require_writable(options.engines.profile_path);
  Engines engines(program, options.engines, in_kernel, messages);
  program = with_overrides(std::move(program), options, settings);

  std::optional<TargetCommand> command;
  if (options.command) {
    command.emplace(*options.command, options.output.needs_standard_output_alone(), messages);
  }

  tvm_parameters parameters = requested_parameters(settings);
  if (is_of_stacks(options.output.format) || prints_stacks(program)) {
    allow_deep_stacks(program, settings, parameters);
  }
  if (in_kernel && (program.user_needs() & TVM_USER_NEEDS_TABLES) != 0) {
    parameters.flags |= TVM_RUN_SUPPLIED_TABLES;
  }
  if (!options.targets.pids.empty()) parameters.target_pid = options.targets.pids.front();
  if (command && !options.targets.is_open()) parameters.target_pid = command->pid();
  parameters.engine = engines.first_engine();
  if (!options.engines.profile_path.empty()) parameters.flags |= TVM_RUN_TIMING;
  set_time_zone(parameters);
  set_name(options.name, parameters);
  // A process harms no machine, and time spent preempted would count against it.
  if (!in_kernel) parameters.overload_percent = 0;
  const auto session = in_kernel ? open_kernel_session(program, parameters, subjects)
                                 : open_user_session(program, parameters);
  for (const std::string& change : changed_limits(settings, parameters)) {
    messages.warning(change + ", the nearest that the runtime allows");
  }
  engines.prepare(program, *session);

  return Supervisor({program, options, settings, parameters, *session, engines,
                     command ? &*command : nullptr, messages})
      .run();
}

}  // namespace tapvm::loader
