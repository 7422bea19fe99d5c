// SPDX-License-Identifier: GPL-2.0-or-later
// tapvm: compiles a script and runs it.

#include <fmt/core.h>
#include <malloc.h>

#include <cstdlib>

#include "loader/base/files.hpp"
#include "loader/base/text.hpp"
#include "loader/commands/tapvm/diagnostics.hpp"
#include "loader/commands/tapvm/index.hpp"
#include "loader/commands/tapvm/native.hpp"
#include "loader/commands/tapvm/options.hpp"
#include "loader/commands/tapvm/scripts.hpp"
#include "loader/commands/tapvm/toolbox.hpp"
#include "loader/detach/session_name.hpp"
#include "loader/program/editor.hpp"
#include "loader/run/command_words.hpp"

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
  allow_background_builds(options);
  if (compile.warnings_are_errors && !options.common.quiet && !options.common.warnings.empty()) {
    throw Failure(options.common.warnings[0], "-W makes this warning an error");
  }
  if (!options.name.empty()) run.name = session_name_for(options.name);

  const char* release = std::getenv("SYSTEMTAP_RELEASE");
  if (compile.target.kernel.empty() && release != nullptr) compile.target.kernel = release;
  if (run.command) compile.target.command = command_program(*run.command);
  compile.target.pid = run.target_pid;
  compile.user_runtime = run.runtime == Runtime::kUser;
  compile.suppress_warnings = options.common.quiet;
  compile.target.will_run = options.last_pass == kRunPass && compile.goal == Goal::kBytecode &&
                            options.index_to_make.empty() && options.module_to_make.empty() &&
                            !compile.user_runtime;
  if (options.common.verbosity > 0) {
    compile.progress = [&messages](const std::string& line) { messages.note(line); };
  }
}

// The program with the options that it should keep when it is run later.
Program to_store(const Program& program, const RunOptions& options) {
  Editor editor(program);
  editor.store(options.settings);
  for (const std::string& assignment : options.globals) editor.set_global(assignment);
  Program stored = editor.finish();
  stored.verify();
  return stored;
}

std::string make_temporary_directory() {
  const char* parent = std::getenv("TMPDIR");
  std::string path = std::string(parent != nullptr ? parent : "/tmp") + "/tapvmXXXXXX";
  if (::mkdtemp(path.data()) == nullptr) throw system_failure("create " + path);
  return path;
}

Program with_native_module(const Program& program, std::string_view module) {
  Editor editor(program);
  editor.set_native_module(module);
  return editor.finish();
}

// Returns the program to run.
Program write_products(Program program, TapvmOptions& options, Messages& messages) {
  const bool keeps = options.keep_files || !options.keep_in.empty();
  const bool writes =
      options.last_pass == kWritePass || (options.last_pass == kRunPass && !options.name.empty());
  const bool builds = may_build_at_start(program, options);
  if (!keeps && !writes && !builds && options.last_pass == kRunPass) return program;

  Program stored = to_store(program, options.common.run);
  const std::string source = builds ? native_source(stored, options, messages) : "";
  // The file's checksum gives different programs different names.
  const std::string name = !options.name.empty()
                               ? options.name
                               : fmt::format("tapvm_{:08x}", little_endian(stored.bytes(), 12, 4));
  if (keeps) {
    const std::string directory =
        options.keep_in.empty() ? make_temporary_directory() : options.keep_in;
    const std::string stem = directory + "/" + session_name_for(name);
    write_file_atomically(stem + ".tvm", stored.bytes());
    write_file_atomically(stem + ".lst", stored.listing());
    if (!source.empty()) keep_native_source(source, directory, options);
    messages.note(fmt::format("Keeping temporary directory \"{}\"", directory));
  }
  if (options.last_pass == kTranslatePass) {
    write_standard_output(source.empty() ? stored.listing() : source);
  } else if (builds) {
    stored = with_native_module(stored, native_module(stored, source, options, messages));
    // If it could not be built, that has been said.
    options.common.run.engines.native = NativeUse::kIfCarried;
  }
  if (writes) {
    write_file_atomically(name + ".tvm", stored.bytes());
    messages.detail(fmt::format("Pass 4: wrote {}.tvm, {} bytes.", name, stored.bytes().size()));
  }
  if (options.last_pass == kWritePass) write_standard_output(name + ".tvm\n");
  return stored;
}

int compile_and_run(TapvmOptions& options, Messages& messages) {
  const CompileResult result = cache::compile_cached(options.compile, options.cache);
  report_diagnostics(result, messages);
  write_standard_output(result.text);
  if (!result.ok) return EXIT_FAILURE;
  if (options.compile.goal != Goal::kBytecode) return EXIT_SUCCESS;

  Program program(options.script ? "the script" : options.compile.scripts[0].name,
                  {result.bytecode.begin(), result.bytecode.end()});
  program = write_products(std::move(program), options, messages);
  if (options.last_pass != kRunPass) return EXIT_SUCCESS;
  // What the compiler freed should not stay resident for as long as the script runs.
  ::malloc_trim(0);
  return run_program(std::move(program), options.common.run, messages);
}

int tapvm(std::vector<std::string> arguments, Messages& messages) {
  TapvmOptions options;
  const Syntax syntax = tapvm_syntax(options);
  std::vector<std::string> operands =
      parse_arguments(syntax, with_interpreter_options_split(std::move(arguments)));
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
  if (options.example && operands.empty()) return list_toolbox();
  gather_scripts(options, std::move(operands));
  return compile_and_run(options, messages);
}

}  // namespace

}  // namespace tapvm::loader

int main(int argc, char** argv) {
  return tapvm::loader::run_command(argc, argv, tapvm::loader::tapvm);
}
