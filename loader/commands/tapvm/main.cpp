// SPDX-License-Identifier: GPL-2.0-or-later
// tapvm: compiles a script and runs it.

#include <fmt/core.h>
#include <malloc.h>

#include <cstdlib>

#include "loader/base/files.hpp"
#include "loader/base/progress.hpp"
#include "loader/base/text.hpp"
#include "loader/check/runtime.hpp"
#include "loader/commands/tapvm/check.hpp"
#include "loader/commands/tapvm/diagnostics.hpp"
#include "loader/commands/tapvm/editor/server.hpp"
#include "loader/commands/tapvm/index.hpp"
#include "loader/commands/tapvm/native.hpp"
#include "loader/commands/tapvm/options.hpp"
#include "loader/commands/tapvm/products.hpp"
#include "loader/commands/tapvm/remote.hpp"
#include "loader/commands/tapvm/scripts.hpp"
#include "loader/commands/tapvm/symbolize.hpp"
#include "loader/commands/tapvm/toolbox.hpp"
#include "loader/detach/session_name.hpp"
#include "loader/run/command_words.hpp"
#include "loader/run/targets.hpp"

namespace tapvm::loader {

namespace {

void settle_options(TapvmOptions& options, Messages& messages) {
  RunOptions& run = options.common.run;
  CompileOptions& compile = options.compile;
  check_run_options(run);
  if (run.settings.contains(setting::kSuppressTimeLimits) && !compile.guru) {
    throw Failure("--suppress-time-limits needs guru mode", "add -g");
  }
  if (compile.guru) {
    run.settings[setting::kGuru] = '1';
    // Embedded C sees every -D.
    std::erase_if(options.common.warnings, [](const auto& text) { return text.starts_with("-D"); });
  }
  const bool is_remote = !options.remote.addresses.empty();
  check_remote_options(options);
  if (options.check) require_only_check(run);
  allow_background_builds(options);
  if (compile.warnings_are_errors && !options.common.quiet && !options.common.warnings.empty()) {
    throw Failure(options.common.warnings[0], "-W makes this warning an error");
  }
  if (!options.name.empty()) run.name = session_name_for(options.name);

  const char* release = std::getenv("SYSTEMTAP_RELEASE");
  if (compile.target.kernel.empty() && release != nullptr) compile.target.kernel = release;
  if (run.command) compile.target.command = command_program(*run.command);
  compile.target.targets = run.targets;
  compile.user_runtime = run.runtime == Runtime::kUser;
  compile.suppress_warnings = options.common.quiet;
  compile.target.will_run = options.last_pass == kRunPass && compile.goal == Goal::kBytecode &&
                            options.index_to_make.empty() && options.module_to_make.empty() &&
                            !compile.user_runtime && !is_remote;
  if (options.common.verbosity > 0) {
    compile.progress = [&messages](const std::string& line) { messages.note(line); };
  }
}

int compile_and_run(TapvmOptions& options, Messages& messages) {
  if (options.last_pass == kRunPass && options.compile.goal == Goal::kBytecode) {
    settle_targets(options.common.run, messages);
  }
  const CompileResult result = [&] {
    const Progress progress(messages, "Compiling");
    return cache::compile_cached(options.compile, options.cache);
  }();
  report_diagnostics(result, messages);
  write_standard_output(result.text);
  if (!result.ok) return EXIT_FAILURE;
  if (options.compile.goal != Goal::kBytecode) return EXIT_SUCCESS;

  Program program = write_products(program_of(result, options), options, messages);
  if (options.last_pass != kRunPass) return EXIT_SUCCESS;
  // What the compiler freed should not stay resident for as long as the script runs.
  ::malloc_trim(0);
  return run_program(std::move(program), options.common.run, messages);
}

int serve(TapvmOptions& options, std::vector<std::string> arguments) {
  if (options.script || options.example || options.check || !options.remote.addresses.empty()) {
    throw Failure("--language-server gets its scripts from the editor, so it runs nothing else",
                  "give it only options that say what to compile for, such as -r and -I");
  }
  options.compile.arguments = std::move(arguments);
#if TAPVM_LANGUAGE_SERVER
  return serve_editor(options.compile);
#else
  throw Failure("this build of tapvm has no language server",
                "run it on a workstation, and give this machine's kernel with -r or --index");
#endif
}

int tapvm(std::vector<std::string> arguments, Messages& messages) {
  TapvmOptions options;
  const Syntax syntax = tapvm_syntax(options);
  std::vector<std::string> operands =
      parse_arguments(syntax, with_interpreter_options_split(std::move(arguments)));
  if (options.example && options.common.wants_help && !operands.empty()) {
    return describe_tool(operands[0]);
  }
  if (answer_query(options.common, syntax)) return EXIT_SUCCESS;
  settle_options(options, messages);
  set_up_messages(options.common, messages);

  if (options.clean_cache) {
    messages.detail(fmt::format("Removed {}.", count_of(cache::clear(), "cached compilation")));
    return EXIT_SUCCESS;
  }
  if (!options.index_to_make.empty()) {
    if (options.script || !operands.empty()) {
      throw Failure("--make-index takes no script", "make the index first, then give --index");
    }
    make_index(options.compile.target, options.index_to_make, messages);
    return EXIT_SUCCESS;
  }
  if (!options.module_to_make.empty()) {
    make_native(operands, options, messages);
    return EXIT_SUCCESS;
  }
  if (!options.profile_to_name.empty()) {
    if (options.script || options.example) throw Failure("--symbolize takes no script");
    return symbolize(options.profile_to_name, operands, options.common.run.output, messages);
  }
  if (options.serves_editor) return serve(options, std::move(operands));
  if (options.example && operands.empty()) return list_toolbox();
  if (!options.check) {
    gather_scripts(options, std::move(operands));
  } else if (options.script || !operands.empty()) {
    throw Failure("--check takes no script", "to check a script, compile it with -p3");
  }
  if (!options.remote.addresses.empty()) return run_remotely(options, messages);
  return options.check ? check_this_machine(options, messages) : compile_and_run(options, messages);
}

}  // namespace

}  // namespace tapvm::loader

int main(int argc, char** argv) {
  return tapvm::loader::run_command(argc, argv, tapvm::loader::tapvm);
}
