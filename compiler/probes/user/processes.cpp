// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/user/processes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/paths.hpp"
#include "bytecode/format/image.h"
#include "compiler/diagnostics/text.hpp"

namespace tapvm::probes {
namespace {

// 0 unless the point gives one.
std::uint32_t pid_in(const Component& head) {
  if (head.argument.kind != ExprKind::kNumber) return 0;
  if (head.argument.number <= 0 ||
      head.argument.number > std::numeric_limits<std::int32_t>::max()) {
    throw CompileError(head.location, fmt::format("{} is not a process id", head.argument.number));
  }
  return static_cast<std::uint32_t>(head.argument.number);
}

using Files = std::vector<target::Object*>;

void add_new(Files& files, const Files& more) {
  for (target::Object* file : more) {
    if (std::ranges::find(files, file) == files.end()) files.push_back(file);
  }
}

// With none of that name running, it is the one that would be started.
Files programs_called(target::Target& target, const std::string& name) try {
  return target.find_programs(name);
} catch (const target::Error&) {
  return {};
}

Files programs_in(target::Target& target, const Component& head) {
  if (head.argument.kind == ExprKind::kString) return target.find_programs(head.argument.text);
  if (head.argument.present()) return {&target.program_of(pid_in(head))};
  const target::TargetOptions& options = target.options();
  Files programs = target.programs_of_targets(false);
  for (const std::string& name : options.targets.names) {
    add_new(programs, programs_called(target, name));
  }
  if (!programs.empty()) return programs;
  if (!options.targets.pids.empty()) return {&target.program_of(options.targets.pids.front())};
  if (!options.command.empty()) return {&target.program(options.command)};
  throw CompileError(head.location, "'process' does not say which program is meant")
      .hint(options.targets.is_open()
                ? "no target is running yet, so write process(\"PATH\")"
                : "write process(\"PATH\"), or give a simple command with -c or a process with -x")
      .missing(Miss::kNoSuchFile);
}

// A running process has what it has loaded. One that starts later gets what it would find.
Files libraries_in(target::Target& target, target::Object& program, const std::string& name,
                   bool may_start_later) {
  if (name.find('/') != std::string::npos) return target.find_programs(name, &program);
  // A file's name goes on with its version: "libc" and "libz.so.1" mean libc.so.6 and libz.so.1.2.
  const auto is_meant = [&](std::string_view file) {
    return target::matches(name, file) || target::matches(name + ".*", file);
  };
  Files found = target.libraries_mapped_with(program, is_meant);
  if (!found.empty() && !may_start_later) return found;
  Files sought;
  if (target::Object* exact =
          target::is_pattern(name) ? nullptr : target.find_library(program, name)) {
    sought = {exact};
  } else {
    sought = target.libraries_of(program);
    std::erase_if(sought, [&](auto* file) { return !is_meant(base::file_name_of(file->name())); });
  }
  add_new(found, sought);
  return found;
}

CompileError no_library(target::Target& target, target::Object& program, const Component& library) {
  std::string names;
  Files loaded = target.libraries_mapped_with(program);
  if (loaded.empty()) loaded = target.libraries_of(program);
  for (const target::Object* each : loaded) {
    names.append(" ").append(base::file_name_of(each->name()));
  }
  return CompileError(library.location, fmt::format("{} has no library {}", program.name(),
                                                    quote(library.argument.text)))
      .hint(names.empty() ? "" : "it loads" + names)
      .hint("name one that it opens later by its path")
      .missing(Miss::kNoSuchFile);
}

}  // namespace

std::vector<Processes> select_tasks(target::Target& target, const Component& head) {
  if (!head.argument.present()) return {{"process", {}}};
  if (const std::uint32_t pid = pid_in(head))
    return {{fmt::format("process({})", pid), std::to_string(pid)}};
  std::vector<Processes> all;
  for (const target::Object* program : programs_in(target, head)) {
    all.push_back({fmt::format("process({})", quote(program->name())), program->name()});
  }
  return all;
}

std::vector<ResolvedSite> for_processes(target::Target& target, const ProbePoint& point,
                                        Site site) {
  std::vector<ResolvedSite> sites;
  site.flags |= TVM_SITE_SELECTS;
  for (const Processes& processes : select_tasks(target, *point.find("process"))) {
    site.module = processes.selector;
    sites.push_back({site, nullptr});
  }
  return sites;
}

std::vector<Processes> select_files(target::Target& target, const ProbePoint& point) {
  const Component& head = point.components.front();
  const Component* library = point.find("library");
  const std::uint32_t pid = pid_in(head);
  const base::TargetChoice& targets = target.options().targets;
  const Files programs = programs_in(target, head);
  const std::string selector = pid != 0 ? std::to_string(pid) : "";
  const bool may_start_later = pid == 0 && (head.argument.present() || targets.is_open());
  // Several targets have no one program, so a library's probes are for them all.
  const bool is_for_all = !head.argument.present() && (targets.is_open() || targets.size() > 1);
  std::vector<Processes> all;
  for (target::Object* program : programs) {
    const std::string text =
        fmt::format("process({})", pid != 0 ? selector : quote(program->name()));
    if (library == nullptr) {
      all.push_back({text, selector, program});
      continue;
    }
    for (target::Object* file :
         libraries_in(target, *program, library->argument.text, may_start_later)) {
      if (is_for_all && std::ranges::find(all, file, &Processes::file) != all.end()) continue;
      all.push_back(
          {fmt::format("{}.library({})", is_for_all ? "process" : text, quote(file->name())),
           pid != 0 || is_for_all ? selector : program->name(), file});
    }
  }
  if (all.empty()) throw no_library(target, *programs.front(), *library);
  return all;
}

}  // namespace tapvm::probes
