// SPDX-License-Identifier: GPL-2.0-or-later
// tapvm-run: runs a compiled script, reaches detached ones, and merges bulk files.

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "loader/base/files.hpp"
#include "loader/base/text.hpp"
#include "loader/check/runtime.hpp"
#include "loader/commands/common.hpp"
#include "loader/detach/client.hpp"
#include "loader/detach/session_name.hpp"
#include "loader/events/wire.hpp"
#include "loader/output/bulk_merge.hpp"
#include "loader/program/kernel_match.hpp"
#include "loader/program/limits.hpp"
#include "loader/remote/agent.hpp"

namespace tapvm::loader {

namespace {

using Arguments = std::vector<std::string>;

constexpr char kUsage[] =
    "Usage: tapvm-run [OPTIONS] FILE.tvm [NAME=VALUE...]   Run a script, setting its globals\n"
    "       tapvm-run -A NAME                              Attach to a detached session\n"
    "       tapvm-run --dump NAME                          Show its backlog, and leave it running\n"
    "       tapvm-run --list                               List the detached sessions\n"
    "       tapvm-run -d NAME                              End and remove one, or all with '*'\n"
    "       tapvm-run --merge [-v] [-o FILE] FILE...       Merge bulk files, as tapvm-merge does\n"
    "       tapvm-run --check                              Say what this machine can run";

enum class Mode : std::uint8_t {
  kRun,
  kLoad,
  kDaemon,
  kAttach,
  kDump,
  kList,
  kRemove,
  kMerge,
  kCheck,
  kServe
};

struct Options {
  CommonOptions common;
  Mode mode = Mode::kRun;
  bool unique_name = false;
  std::vector<std::string> remote_globals;  // NAME=VALUE, for those that the program has.
};

Flag::Action set_mode(Options& options, Mode mode) {
  return [&options, mode](const std::string&) {
    if (options.mode != Mode::kRun && options.mode != mode) {
      throw Failure("only one of -L, -D, -A, -d, --dump, --list, --merge and --check can be given");
    }
    options.mode = mode;
  };
}

// They belong to tapset/core/remote.stp.
std::vector<std::string> remote_globals(const std::string& text) {
  const std::size_t colon = text.find(':');
  if (colon == std::string::npos || !parse_integer(text.substr(0, colon))) {
    throw Failure(fmt::format("-r takes NUMBER:URI, not '{}'", text));
  }
  return {"__remote_id=" + text.substr(0, colon), "__remote_uri=" + text.substr(colon + 1)};
}

Syntax syntax_for(Options& options) {
  CommonOptions& common = options.common;
  Syntax syntax{"tapvm-run", kUsage, common_flags(common)};
  syntax.add({
      {"--define", "NAME=VALUE", "Set a limit; also written -DNAME=VALUE", define_limit(common)},
      {"-b", "MB", "Give each CPU this much output buffer", set_buffer_size(common)},
      {"-L", nullptr, "Detach once started", set_mode(options, Mode::kLoad)},
      {"-D", nullptr, "Detach, write to the file of -o, and print the daemon's process id",
       set_mode(options, Mode::kDaemon)},
      {"-R", nullptr, "Give the detached session a unique name", set_to(options.unique_name)},
      {"-A", nullptr, "Attach; then Ctrl-\\ detaches, and Ctrl-C ends the script",
       set_mode(options, Mode::kAttach)},
      {"-d", nullptr, "End a detached session, discarding unread output",
       set_mode(options, Mode::kRemove)},
      {"--dump", nullptr, "Show a detached session's backlog, and keep both",
       set_mode(options, Mode::kDump)},
      {"--list", nullptr, "List the detached sessions", set_mode(options, Mode::kList)},
      {"--merge", nullptr, "Merge bulk files; -v labels each block",
       set_mode(options, Mode::kMerge)},
      {"--check", nullptr, "Say what this machine can run, and how to cure each lack",
       set_mode(options, Mode::kCheck)},
      {"-r", "N:URI", "Set remote_id() and remote_uri()",
       [&](const std::string& text) { options.remote_globals = remote_globals(text); }},
      {"--serve", nullptr, nullptr, set_mode(options, Mode::kServe)},

      // The rest of staprun's.
      {"-u", nullptr, nullptr, ignore()},
      {"-C", "WHEN", nullptr, set_color(common)},
      {"-T", "VALUE", nullptr, ignore()},
      {"-M", "SECONDS", nullptr, unsupported("monitor mode (-M)", "-t reports each probe's hits")},
      {"-N", "PID", nullptr, set_namespaces(common)},
  });
  return syntax;
}

// To staprun -D means "daemon", but followed by a limit it can only mean what it does to stap.
Arguments with_limits_spelled_out(Arguments arguments) {
  const auto is_limit = [](const std::string& text) {
    return is_known_define(text.substr(0, text.find('=')));
  };
  for (std::size_t i = 0; i < arguments.size() && arguments[i] != "--"; ++i) {
    std::string& argument = arguments[i];
    if (argument == "-D") {
      if (i + 1 < arguments.size() && is_limit(arguments[i + 1])) argument = "--define";
    } else if (argument.starts_with("-D") &&
               (is_limit(argument.substr(2)) || argument.find('=') != std::string::npos)) {
      argument.replace(0, 2, "--define=");
    }
  }
  return arguments;
}

std::string find_program_file(const std::string& name) {
  if (is_regular_file(name) || name.ends_with(".tvm")) return name;
  if (is_regular_file(name + ".tvm")) return name + ".tvm";
  if (name.find('/') != std::string::npos) return name;
  const std::string installed =
      fmt::format("/lib/modules/{}/tapvm/{}.tvm", RunningKernel::here().release, name);
  if (is_regular_file(installed)) return installed;
  throw Failure(fmt::format("there is no file {0}, {0}.tvm or {1}", name, installed),
                "compile a script with `tapvm -p4 -m NAME FILE`");
}

int run_with_globals(Program program, Options& options, Messages& messages) {
  RunOptions& run = options.common.run;
  for (const std::string& assignment : options.remote_globals) {
    if (program.has_global(assignment.substr(0, assignment.find('=')))) {
      run.globals.push_back(assignment);
    }
  }
  return run_program(std::move(program), run, messages);
}

int run_file(Options& options, const Arguments& operands, Messages& messages) {
  const std::string path = find_program_file(operands[0]);
  refuse_to_overwrite(path, options.common.run.output.path);
  Program program = Program::from_file(path);
  RunOptions& run = options.common.run;
  if (options.mode == Mode::kDaemon && run.output.path.empty() &&
      !program.settings().contains(setting::kBulk)) {
    throw Failure("-D needs a file for the output", "add -o FILE, or use -L to keep it in memory");
  }
  run.detach = options.mode != Mode::kRun;
  run.globals.assign(operands.begin() + 1, operands.end());
  run.name = session_name_for(operands[0]);
  if (options.unique_name) run.name += fmt::format("_{}", ::getpid());
  return run_with_globals(std::move(program), options, messages);
}

int check_machine(const Options& options, Messages& messages) {
  Checklist list;
  check_runtime(list);
  return list.write(options.common.run.output, messages);
}

void send_messages(const RemoteJob& job, Messages& messages) {
  const auto send = [to = job.messages](std::string_view bytes) {
    write_all(to, bytes, "the link");
  };
  if (!job.wants_events) return messages.redirect(send);
  messages.forward_to([send](const Message& message) {
    std::string frame;
    append_message(frame, message);
    send(frame);
  });
}

// A job from `tapvm --remote`, whose one operand names the session.
int do_job(RemoteJob job, Messages& messages) {
  Options options;
  const Arguments operands = parse_arguments(syntax_for(options), std::move(job.arguments));
  set_up_messages(options.common, messages);
  RunOptions& run = options.common.run;
  run.output.descriptor = job.output;
  run.output.sends_events = job.wants_events;
  if (options.mode == Mode::kCheck) return check_machine(options, messages);
  if (!operands.empty()) run.name = session_name_for(operands[0]);
  return run_with_globals(Program("the script", std::move(job.program)), options, messages);
}

// For the modes that start no script.
void require_no_run_options(const RunOptions& run) {
  if (run.command || run.targets.size() != 0 || !run.settings.empty()) {
    throw Failure(
        "-c, -x, --cgroup, --name, -t, -b and limits apply only when a script is started");
  }
  require_file_for_rotation(run.output);
}

int tapvm_run(Arguments arguments, Mode mode, Messages& messages) {
  Options options;
  options.mode = mode;
  const Syntax syntax = syntax_for(options);
  const Arguments operands = parse_arguments(syntax, with_limits_spelled_out(std::move(arguments)));
  if (answer_query(options.common, syntax)) return EXIT_SUCCESS;
  set_up_messages(options.common, messages);
  if (options.mode >= Mode::kCheck && !operands.empty()) throw Failure("--check takes no file");
  if (options.mode == Mode::kCheck) {
    require_only_check(options.common.run);
    return check_machine(options, messages);
  }
  if (options.mode == Mode::kServe) {
    return serve_host([&](RemoteJob job) {
      send_messages(job, messages);
      try {
        return do_job(std::move(job), messages);
      } catch (const Failure& failure) {
        messages.error(failure);  // While the host still listens.
        return EXIT_FAILURE;
      }
    });
  }
  if (options.mode == Mode::kList) {
    if (!operands.empty()) throw Failure("--list takes no name");
    require_no_run_options(options.common.run);
    return list_sessions(messages);
  }
  if (operands.empty()) throw Failure("no file or session is named", "see `tapvm-run --help`");
  if (options.mode <= Mode::kDaemon) return run_file(options, operands, messages);

  const RunOptions& run = options.common.run;
  require_no_run_options(run);
  if (options.mode == Mode::kMerge) {
    const MergeOptions merge{operands, run.output, options.common.verbosity > 0};
    if (merge.labels && is_of_stacks(run.output.format)) {
      throw Failure("the labels of -v would become part of the stacks", "leave out -v");
    }
    return merge_bulk_files(merge, messages) ? EXIT_SUCCESS : EXIT_FAILURE;
  }
  if (operands.size() > 1) throw Failure("-A, -d and --dump take the name of one session");
  const std::string name = operands[0] == "*" ? operands[0] : session_name_for(operands[0]);
  if (options.mode == Mode::kDump) return dump_session(name, run.output, messages);
  return options.mode == Mode::kAttach ? attach_to_session(name, run.output, messages)
                                       : remove_sessions(name, messages);
}

}  // namespace

}  // namespace tapvm::loader

int main(int argc, char** argv) {
  using namespace tapvm::loader;
  const bool merges = argc > 0 && std::string_view(argv[0]).ends_with("tapvm-merge");
  return run_command(argc, argv, [merges](Arguments arguments, Messages& messages) {
    return tapvm_run(std::move(arguments), merges ? Mode::kMerge : Mode::kRun, messages);
  });
}
