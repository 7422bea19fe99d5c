// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/user/processes.hpp"

#include <fmt/core.h>

#include <limits>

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

std::vector<target::Object*> programs_in(target::Target& target, const Component& head) {
  if (head.argument.kind == ExprKind::kString) return target.find_programs(head.argument.text);
  const target::TargetOptions& options = target.options();
  if (const std::uint32_t pid = head.argument.present() ? pid_in(head) : options.pid) {
    return {&target.program_of(pid)};
  }
  if (!options.command.empty()) return {&target.program(options.command)};
  throw CompileError(head.location, "'process' does not say which program is meant")
      .hint("write process(\"PATH\"), or give a simple command with -c or a process with -x");
}

std::string_view file_name(const target::Object& object) {
  return std::string_view(object.name()).substr(object.name().rfind('/') + 1);
}

std::vector<target::Object*> libraries_in(target::Target& target, target::Object& program,
                                          std::uint32_t pid, const std::string& name) {
  if (name.find('/') != std::string::npos) return target.find_programs(name);
  if (!target::is_pattern(name)) {
    if (target::Object* exact = target.find_library(program, name)) return {exact};
  }
  // A file's name goes on with its version: "libc" and "libz.so.1" mean libc.so.6 and libz.so.1.2.
  std::vector<target::Object*> found = target.libraries_of(program, pid);
  std::erase_if(found, [&](const target::Object* library) {
    return !target::matches(name, file_name(*library)) &&
           !target::matches(name + ".*", file_name(*library));
  });
  return found;
}

CompileError no_library(target::Target& target, target::Object& program, const Component& library) {
  std::string names;
  for (const target::Object* each : target.libraries_of(program)) {
    names.append(" ").append(file_name(*each));
  }
  return CompileError(library.location, fmt::format("{} has no library {}", program.name(),
                                                    quote(library.argument.text)))
      .hint(names.empty() ? "" : "it loads" + names)
      .hint("name one that it opens later by its path");
}

}  // namespace

std::vector<Processes> select_tasks(target::Target& target, const ProbePoint& point) {
  const Component& head = point.components.front();
  if (!head.argument.present()) return {{"process", {}}};
  if (const std::uint32_t pid = pid_in(head))
    return {{fmt::format("process({})", pid), std::to_string(pid)}};
  std::vector<Processes> all;
  for (const target::Object* program : programs_in(target, head)) {
    all.push_back({fmt::format("process({})", quote(program->name())), program->name()});
  }
  return all;
}

std::vector<Processes> select_files(target::Target& target, const ProbePoint& point) {
  const Component& head = point.components.front();
  const Component* library = point.find("library");
  const std::uint32_t pid = pid_in(head);
  const std::vector<target::Object*> programs = programs_in(target, head);
  std::vector<Processes> all;
  for (target::Object* program : programs) {
    const std::string selector = pid != 0 ? std::to_string(pid) : "";
    const std::string text =
        fmt::format("process({})", pid != 0 ? selector : quote(program->name()));
    if (library == nullptr) {
      all.push_back({text, selector, program});
      continue;
    }
    const std::uint32_t running = head.argument.present() ? pid : target.options().pid;
    for (target::Object* file : libraries_in(target, *program, running, library->argument.text)) {
      all.push_back({fmt::format("{}.library({})", text, quote(file->name())),
                     pid != 0 ? selector : program->name(), file});
    }
  }
  if (all.empty()) throw no_library(target, *programs.front(), *library);
  return all;
}

}  // namespace tapvm::probes
