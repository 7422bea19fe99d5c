// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/commands/tapvm/toolbox.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "compiler/diagnostics/text.hpp"
#include "loader/base/failure.hpp"
#include "loader/base/files.hpp"
#include "loader/base/text.hpp"

namespace tapvm::loader {

namespace {

constexpr std::string_view kScriptSuffix = ".stp";

std::string tool_name(const PackedFile& file) {
  const std::string_view name = file.path.substr(file.path.rfind('/') + 1);
  return std::string(name.substr(0, name.size() - kScriptSuffix.size()));
}

// The comment at the top of a script, after the licence.
struct ToolHeader {
  std::string summary;
  std::vector<std::string> usage;
};

ToolHeader tool_header(std::string_view text) {
  constexpr std::string_view kComment = "// ";
  const std::vector<std::string> lines = split(text.substr(0, text.find("\n\n")), "\n");
  ToolHeader header{lines.at(1).substr(kComment.size()), {}};
  for (const std::string& line : std::span(lines).subspan(2)) {
    if (line.starts_with(kComment)) header.usage.push_back(line.substr(kComment.size()));
  }
  return header;
}

// In "Usage: tapvm --example NAME NEEDED [OPTIONAL] [-c COMMAND]", the words between the name and
// the first option are the script's arguments.
void check_tool_arguments(const std::string& name, const std::vector<std::string>& usage,
                          std::span<const std::string> arguments) {
  const std::vector<std::string> words = split(usage.at(0), " ");
  auto word = std::ranges::find(words, name);
  if (word != words.end()) ++word;
  std::size_t allowed = 0;
  for (; word != words.end() && !word->starts_with('-') && !word->starts_with("[-"); ++word) {
    const bool given = allowed < arguments.size();
    if (given ? arguments[allowed].empty() : !word->starts_with('[')) {
      throw Failure(fmt::format("{} needs {}", name, *word), join(usage, "\n"));
    }
    ++allowed;
  }
  if (arguments.size() > allowed) {
    throw Failure(fmt::format("{} has no use for the argument '{}'", name, arguments[allowed]),
                  join(usage, "\n"));
  }
}

// A usage that offers no -x is of a script about the whole machine. Such a script warns of -x
// itself, which it has always taken.
void check_tool_targets(const std::string& name, const std::vector<std::string>& usage,
                        const base::TargetChoice& targets) {
  if (!targets.is_open() || usage.at(0).find("-x PID") != std::string::npos) return;
  throw Failure(fmt::format("{} covers the whole machine, so {} cannot narrow it", name,
                            targets.cgroups.empty() ? "--name" : "--cgroup"),
                "leave that out; -T SECONDS or -c COMMAND bounds the time");
}

Failure no_such_tool(const std::string& name) {
  std::vector<std::string> names;
  std::vector<std::string> longer;
  for (const PackedFile& file : toolbox_files()) {
    names.push_back(tool_name(file));
    if (!name.empty() && names.back().find(name) != std::string::npos) {
      longer.push_back("'" + names.back() + "'");
    }
  }
  const std::string near =
      longer.empty() ? suggest(name, names) : "did you mean " + join(longer, " or ") + "?";
  return Failure(fmt::format("the toolbox has no script '{}'", name),
                 near + (near.empty() ? "" : " ") + "`tapvm --example` lists them all");
}

const PackedFile& tool_called(const std::string& name) {
  const std::string stem =
      name.ends_with(kScriptSuffix) ? name.substr(0, name.size() - kScriptSuffix.size()) : name;
  const std::span<const PackedFile> files = toolbox_files();
  const auto file = std::ranges::find(files, stem, tool_name);
  if (file == files.end()) throw no_such_tool(stem);
  return *file;
}

}  // namespace

int describe_tool(const std::string& name) {
  const ToolHeader header = tool_header(tool_called(name).text());
  write_standard_output(fmt::format(
      "{}\n\n{}\n\nGive each NAME=VALUE with -G. `tapvm --help` has the options of every script.\n",
      header.summary, join(header.usage, "\n")));
  return EXIT_SUCCESS;
}

int list_toolbox() {
  std::size_t width = 0;
  for (const PackedFile& file : toolbox_files()) width = std::max(width, tool_name(file).size());
  std::string text;
  for (const PackedFile& file : toolbox_files()) {
    text += fmt::format("{:{}}  {}\n", tool_name(file), width, tool_header(file.text()).summary);
  }
  write_standard_output(text);
  return EXIT_SUCCESS;
}

ScriptSource toolbox_script(const std::string& name, std::span<const std::string> arguments,
                            const base::TargetChoice& targets) {
  const PackedFile& file = tool_called(name);
  const std::string stem = tool_name(file);
  ScriptSource script{std::string(file.path), file.text()};
  const std::vector<std::string> usage = tool_header(script.text).usage;
  check_tool_arguments(stem, usage, arguments);
  check_tool_targets(stem, usage, targets);
  return script;
}

}  // namespace tapvm::loader
