// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/commands/tapvm/scripts.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "loader/base/files.hpp"
#include "loader/base/text.hpp"
#include "loader/commands/tapvm/toolbox.hpp"

namespace tapvm::loader {

namespace {

constexpr char kUnnamed[] = "<input>";

ScriptSource read_script(const std::string& path) {
  if (path == "-") return {kUnnamed, read_to_end(STDIN_FILENO, kMaxScriptBytes, "standard input")};
  ScriptSource script{path, read_file(path, kMaxScriptBytes)};
  if (script.text.starts_with("\177TVM")) {
    throw Failure(path + " is already compiled", "run it with `tapvm-run " + path + "`");
  }
  return script;
}

}  // namespace

std::vector<std::string> with_interpreter_options_split(std::vector<std::string> arguments) {
  if (arguments.size() < 2 || !arguments[0].starts_with('-')) return arguments;
  std::vector<std::string> words = split(arguments[0], " \t\r");
  if (words[0] == arguments[0] || !is_regular_file(arguments[1])) return arguments;

  const std::string start = peek_file(arguments[1]);
  if (!start.starts_with("#!") || start.find(arguments[0]) > start.find('\n')) return arguments;
  words.insert(words.end(), arguments.begin() + 1, arguments.end());
  return words;
}

void gather_scripts(TapvmOptions& options, std::vector<std::string> operands) {
  CompileOptions& compile = options.compile;
  if (options.example) {
    if (options.script || compile.goal != Goal::kBytecode) {
      throw Failure("--example names the script, so it cannot go with -e, -l, -L or --dump-*",
                    "to run a script of your own as well, use -E SCRIPT");
    }
    compile.scripts.push_back(
        toolbox_script(operands.at(0), std::span(operands).subspan(1), options.common.run.targets));
    operands.erase(operands.begin());
  } else if (options.script) {
    compile.scripts.push_back({kUnnamed, *options.script});
  } else if (compile.goal == Goal::kBytecode) {
    if (operands.empty()) {
      throw Failure("no script is given",
                    "name a file, or - for standard input, or use -e SCRIPT; see `tapvm --help`");
    }
    refuse_to_overwrite(operands[0], options.common.run.output.path);
    compile.scripts.push_back(read_script(operands[0]));
    operands.erase(operands.begin());
  }
  for (std::size_t i = 0; i < options.extra_scripts.size(); ++i) {
    compile.scripts.push_back({fmt::format("<input{}>", i + 1), options.extra_scripts[i]});
  }
  compile.arguments = std::move(operands);

  if (compile.goal != Goal::kBytecode) return;
  if (options.last_pass == kParsePass) compile.goal = Goal::kParse;
  if (options.last_pass == kElaboratePass) compile.goal = Goal::kElaborate;
}

}  // namespace tapvm::loader
