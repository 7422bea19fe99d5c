// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/search/programs.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <exception>

#include "compiler/target/files/elf_file.hpp"
#include "compiler/target/files/file.hpp"
#include "compiler/target/model/provider.hpp"
#include "compiler/target/program/binary.hpp"
#include "compiler/target/program/paths.hpp"
#include "compiler/target/search/other_names.hpp"

namespace tapvm::target {
namespace {

std::vector<std::string> directories_in(const char* variable) {
  const char* value = std::getenv(variable);
  return split_at(value != nullptr ? value : "", ':');
}

void add_once(std::vector<Object*>& objects, Object* object) {
  if (object != nullptr && std::ranges::find(objects, object) == objects.end())
    objects.push_back(object);
}

/// Gives why the file is no program for the target, or null.
std::exception_ptr add_if_usable(std::vector<Object*>& objects, const auto& open) try {
  add_once(objects, open());
  return nullptr;
} catch (const Error&) {
  return std::current_exception();
}

void add_run_path(Object& object, std::vector<std::string>& directories) {
  const std::optional<base::ProcessPath> place = base::as_process_path(object.name());
  const std::string own = place ? place->within_root().value_or(object.name()) : object.name();
  for (std::string& directory : split_at(object.binary()->linkage().run_path, ':')) {
    for (const std::string_view origin : {"$ORIGIN", "${ORIGIN}"}) {
      if (directory.starts_with(origin)) directory.replace(0, origin.size(), directory_of(own));
    }
    directories.push_back(std::move(directory));
  }
}

std::string_view name_when_loaded(const base::ProcessFile& file) {
  const std::string_view name = file.name;
  return name.substr(0, name.size() - (file.is_deleted() ? base::kDeleted.size() : 0));
}

}  // namespace

const base::Targets& Programs::targets() {
  if (!targets_) {
    const base::TargetChoice& choice = machine_.options().targets;
    if (choice.size() != 0) machine_.consult(machine_.rooted(kProcesses));
    targets_ = base::Targets::look_at(open_.files(), choice);
  }
  return *targets_;
}

const base::Process* Programs::process(std::uint32_t pid) {
  const auto [place, is_new] = processes_.try_emplace(pid);
  std::optional<base::Process>& found = place->second;
  if (is_new) {
    machine_.consult(machine_.rooted(kProcesses));
    found = base::Process::look_at(open_.files(), base::process_of(open_.files(), pid));
  }
  return found ? &*found : nullptr;
}

Programs::Viewers Programs::all_targets() {
  Viewers all;
  for (const base::Process& target : targets().processes) all.push_back(&target);
  return all;
}

Programs::Viewers Programs::running(const Object& program) {
  Viewers all = all_targets();
  for (const auto& [pid, other] : processes_) {
    if (other) all.push_back(&*other);
  }
  std::erase_if(all, [&](const auto* each) { return open_.known(each->program) != &program; });
  return all;
}

Programs::Viewers Programs::viewers_of(const Object& program) {
  Viewers viewers = running(program);
  const base::Process* home = open_.home_of(program);
  if (viewers.empty() && home != nullptr) viewers.push_back(home);
  return viewers;
}

std::vector<Object*> Programs::files_at(const std::string& path, const Viewers& viewers) {
  std::vector<Object*> found;
  std::exception_ptr failure;
  const auto add_those_of = [&](const base::Process& viewer, const std::string& inner) {
    for (const base::ProcessFile& file : viewer.files_at(open_.files(), inner)) {
      if (auto why = add_if_usable(found, [&] { return open_.of(viewer, file); })) failure = why;
    }
  };
  if (const std::optional<base::ProcessPath> place = base::as_process_path(path)) {
    const base::Process* owner = process(place->id);
    const std::optional<std::string> inner = place->within_root();
    if (owner != nullptr && inner) add_those_of(*owner, *inner);
    if (owner != nullptr && place->rest == "/exe") return {&of_process(place->id)};
  } else {
    for (const base::Process* viewer : viewers) add_those_of(*viewer, path);
  }
  if (found.empty() && failure) std::rethrow_exception(failure);
  if (found.empty()) add_once(found, open_.at(path));
  return found;
}

std::vector<Object*> Programs::usable_files_at(const std::string& path,
                                               const Viewers& viewers) try {
  return files_at(path, viewers);
} catch (const Error&) {
  return {};
}

// A pattern without a slash is for the file's own name.
std::vector<Object*> Programs::mapped_files_called(const std::string& pattern,
                                                   const Viewers& viewers) {
  const auto depth = [](std::string_view path) { return std::ranges::count(path, '/'); };
  std::vector<Object*> found;
  for (const base::Process* viewer : viewers) {
    for (const base::ProcessFile& file :
         depth(pattern) != 0 ? viewer->mapped() : std::vector{viewer->program}) {
      std::string_view name = name_when_loaded(file);
      if (depth(pattern) == 0) name = base::file_name_of(name);
      if (depth(name) != depth(pattern) || !matches(pattern, name)) continue;
      add_if_usable(found, [&] { return open_.of(*viewer, file); });
    }
  }
  return found;
}

std::vector<std::string> Programs::places_of(const std::string& name) const {
  const std::string& root = open_.files().root;
  if (name.find('/') != std::string::npos) return {absolute_path(root, name)};
  std::vector<std::string> places;
  for (const std::string& directory : directories_in("PATH")) {
    places.push_back(absolute_path(root, fmt::format("{}/{}", directory, name)));
  }
  places.push_back(absolute_path(root, name));
  return places;
}

std::vector<Object*> Programs::all_named(const std::string& name, const Viewers& viewers) {
  if (name.find('/') == std::string::npos) {
    if (auto found = mapped_files_called(name, viewers); !found.empty()) return found;
  }
  std::vector<std::string> places = places_of(name);
  for (std::string& place : places) {
    if (std::vector<Object*> found = files_at(place, viewers); !found.empty()) return found;
    place.insert(0, open_.files().root);
  }
  if (const auto path = file_with_build_id(open_.files(), name)) return files_at(*path, {});
  throw NoProgram(fmt::format("there is no program or library '{}'", name),
                  "sought:" + as_lines(places));
}

// A bare name that leads to a script is more likely a wrapper, whose shell nobody means. In another
// root, the path may lead to another file.
std::string Programs::what_runs(const std::string& path, const Viewers& viewers) {
  if (path.find('/') == std::string::npos || base::as_process_path(path) ||
      std::ranges::any_of(viewers, &base::Process::has_own_root)) {
    return path;
  }
  const base::MachineFiles& files = open_.files();
  const std::optional<std::string> interpreter =
      interpreter_of(files.here(real_path(files.root, places_of(path).front())));
  if (!interpreter) return path;
  machine_.warn(fmt::format("{} is a script, so it stands for {}, in every process that runs that",
                            path, *interpreter));
  return *interpreter;
}

Object& Programs::named(const std::string& name) {
  return *all_named(name, all_targets()).front();
}

std::vector<std::string> Programs::expand(const std::string& root, const std::string& pattern) {
  const base::MachineFiles& files = open_.files();
  std::vector<std::string> paths{""};
  for (const std::string& part : split_at(pattern, '/')) {
    std::vector<std::string> longer;
    for (const std::string& path : paths) {
      std::vector<std::string> names{part};
      if (is_pattern(part)) {
        names = list_directory(files.here(real_path(files.root, root + path) + '/'));
        std::erase_if(names,
                      [&](const auto& name) { return name[0] == '.' || !matches(part, name); });
      }
      for (const std::string& name : names) longer.push_back(fmt::format("{}/{}", path, name));
    }
    paths = std::move(longer);
  }
  return paths;
}

std::vector<Object*> Programs::matching(const std::string& pattern, const Object* seen_by) {
  const Viewers viewers = seen_by != nullptr ? viewers_of(*seen_by) : all_targets();
  if (!is_pattern(pattern)) return all_named(what_runs(pattern, viewers), viewers);
  std::vector<Object*> found = mapped_files_called(pattern, viewers);
  const auto add_from = [&](const std::string& root, const Viewers& those) {
    for (const std::string& place : places_of(pattern)) {
      for (const std::string& path : expand(root, place)) {
        for (Object* object : usable_files_at(path, those)) add_once(found, object);
      }
    }
  };
  for (const base::Process* viewer : viewers) add_from(viewer->root, {viewer});
  if (found.empty()) add_from("", {});
  if (found.empty()) throw NoProgram(fmt::format("no program or library matches '{}'", pattern));
  return found;
}

Object& Programs::of_process(std::uint32_t pid) {
  const base::Process* found = process(pid);
  if (Object* program = found != nullptr ? open_.of(*found, found->program) : nullptr) {
    return *program;
  }
  throw Error(fmt::format("cannot tell what process {} runs", pid),
              "it has to be running on this machine, and to be yours unless you are root");
}

std::pair<Object*, Address> Programs::code_at(std::uint32_t pid, Address address) {
  static_cast<void>(of_process(pid));
  const base::Process& owner = *process(pid);
  std::vector<base::ProcessFile> files = owner.mapped();
  std::erase_if(files, [&](const base::ProcessFile& file) { return file.address > address; });
  const auto nearest = std::ranges::max_element(files, {}, &base::ProcessFile::address);
  if (Object* object = nearest != files.end() ? open_.of(owner, *nearest) : nullptr) {
    std::vector<GElf_Phdr> code = object->binary()->file().segments();
    std::erase_if(code, [](const GElf_Phdr& segment) { return (segment.p_flags & PF_X) == 0; });
    for (const GElf_Phdr& segment : code) {
      const Address first_page = code.front().p_vaddr - code.front().p_vaddr % getpagesize();
      const Address linked = first_page + (address - nearest->address);
      if (linked - segment.p_vaddr < segment.p_filesz) return {object, linked};
    }
  }
  throw Error(fmt::format("process {} has no file's code at {:#x}", pid, address),
              fmt::format("/proc/{}/maps shows where its code is", pid));
}

std::vector<Object*> Programs::of_targets(bool with_descendants) {
  const base::Targets& all = targets();
  std::vector<Object*> found;
  std::exception_ptr failure;
  for (std::size_t i = 0; i < (with_descendants ? all.processes.size() : all.chosen); ++i) {
    const base::Process& target = all.processes[i];
    const auto open = [&] { return open_.of(target, target.program); };
    if (auto why = add_if_usable(found, open)) failure = why;
    if (!target.program.is_deleted() || !machine_.options().targets.is_open()) continue;
    // One that starts later runs what has taken its place.
    const std::string path(name_when_loaded(target.program));
    for (const base::ProcessFile& file : target.files_at(open_.files(), path)) {
      add_if_usable(found, [&] { return open_.of(target, file); });
    }
  }
  if (found.empty() && failure) std::rethrow_exception(failure);
  return found;
}

void Programs::add_configured_directories(const std::string& root, const std::string& path,
                                          unsigned depth, std::vector<std::string>& directories) {
  constexpr std::string_view kInclude = "include ";
  constexpr unsigned kDeepest = 4;
  const std::string& sysroot = open_.files().root;
  machine_.consult(sysroot + root + path);
  each_line(sysroot + real_path(sysroot, root + path), [&](std::string_view line) {
    if (line.starts_with('/')) directories.emplace_back(line.substr(0, line.find_first_of(" #\n")));
    if (!line.starts_with(kInclude) || depth == kDeepest) return true;
    std::string pattern(line.substr(kInclude.size()));
    if (!pattern.starts_with('/')) pattern = fmt::format("{}/{}", directory_of(path), pattern);
    for (const std::string& file : expand(root, pattern))
      add_configured_directories(root, file, depth + 1, directories);
    return true;
  });
}

Object* Programs::library(Object& program, Object& asker, const std::string& name) {
  const Viewers viewers = viewers_of(program);
  const base::Process* viewer = viewers.empty() ? nullptr : viewers.front();
  const auto open = [&](const std::string& path) -> Object* {
    const std::string absolute = absolute_path(open_.files().root, path);
    std::vector<Object*> found;
    if (viewer == nullptr) {
      add_if_usable(found, [&] { return open_.at(absolute); });
    } else if (const auto files = viewer->files_at(open_.files(), absolute); !files.empty()) {
      add_if_usable(found, [&] { return open_.of(*viewer, files.back()); });
    }
    return found.empty() ? nullptr : found.front();
  };
  if (name.find('/') != std::string::npos) return open(name);
  const std::string root = viewer != nullptr ? viewer->root : "";
  std::vector<std::string> directories = directories_in("LD_LIBRARY_PATH");
  add_run_path(asker, directories);
  add_run_path(program, directories);
  add_configured_directories(root, "/etc/ld.so.conf", 0, directories);
  for (const char* pattern : {"/lib/*-linux-*", "/usr/lib/*-linux-*", "/lib*", "/usr/lib*"}) {
    for (std::string& directory : expand(root, pattern))
      directories.push_back(std::move(directory));
  }
  for (const std::string& directory : directories) {
    Object* object = open(fmt::format("{}/{}", directory, name));
    if (object != nullptr && &object->architecture() == &program.architecture()) return object;
  }
  return nullptr;
}

std::vector<Object*> Programs::libraries_needed_by(Object& program) {
  std::vector<Object*> found{&program};
  for (std::size_t i = 0; i < found.size(); ++i) {
    const Linkage linkage = found[i]->binary()->linkage();
    for (const std::string& name : linkage.needed)
      add_once(found, library(program, *found[i], name));
    if (i == 0 && !linkage.interpreter.empty())
      add_once(found, library(program, program, linkage.interpreter));
  }
  found.erase(found.begin());
  return found;
}

std::vector<Object*> Programs::libraries_mapped_with(
    const Object& program, const std::function<bool(std::string_view)>& is_wanted) {
  std::vector<Object*> found;
  for (const base::Process* each : running(program)) {
    for (const base::ProcessFile& file : each->libraries) {
      if (is_wanted && !is_wanted(base::file_name_of(name_when_loaded(file)))) continue;
      add_if_usable(found, [&] { return open_.of(*each, file); });
    }
  }
  std::erase(found, &program);
  return found;
}

}  // namespace tapvm::target
