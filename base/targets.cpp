// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/targets.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "base/paths.hpp"

namespace tapvm::base {
namespace {

using Ids = std::vector<std::uint32_t>;

constexpr std::size_t kNameShown = 15;

std::uint32_t id_in(const std::string& text) {
  return static_cast<std::uint32_t>(std::strtoul(text.c_str(), nullptr, 10));
}

void add_members(const MachineFiles& machine, const std::string& folder, Ids& ids) {
  const std::vector<std::string> children = machine.folders_in(folder);
  for (const std::string& line : split_at(machine.text(folder + "/cgroup.procs"), '\n')) {
    ids.push_back(id_in(line));
  }
  for (const std::string& child : children) {
    add_members(machine, fmt::format("{}/{}", folder, child), ids);
  }
}

// As the module judges it: the kernel cuts a name, and the program's file may have the rest.
bool is_called(const MachineFiles& machine, std::uint32_t pid, const std::string& shown,
               const std::string& wanted) {
  if (wanted.substr(0, kNameShown) != shown) return false;
  const auto process = wanted == shown ? std::nullopt : Process::look_at(machine, pid);
  std::string_view whole = process ? file_name_of(process->program.name) : "";
  if (whole.ends_with(kDeleted)) whole.remove_suffix(kDeleted.size());
  return whole == wanted || !whole.starts_with(shown);
}

Ids descendants_of(Ids family, const std::map<std::uint32_t, TaskStatus>& all) {
  std::map<std::uint32_t, Ids> children;
  for (const auto& [pid, status] : all) children[status.parent].push_back(pid);
  const auto ancestors = static_cast<std::ptrdiff_t>(family.size());
  for (std::size_t i = 0; i < family.size(); ++i) {
    if (const auto own = children.extract(family[i])) {
      for (const std::uint32_t child : own.mapped()) family.push_back(child);
    }
  }
  return {family.begin() + ancestors, family.end()};
}

}  // namespace

std::string folder_of_cgroup(const MachineFiles& machine, const std::string& cgroup) {
  std::string path;
  for (const std::string& name : split_at(cgroup, '/')) path.append("/").append(name);
  std::string folder;
  for (const std::string& line : split_at(machine.text("/proc/self/mounts"), '\n')) {
    const std::vector<std::string> fields = split_at(line, ' ');
    if (fields.size() < 3 || fields[2] != "cgroup2") continue;
    if (cgroup.starts_with('/') && (path + '/').starts_with(fields[1] + '/')) return path;
    if (folder.empty()) folder = fields[1] + path;
  }
  return folder;
}

Targets Targets::look_at(const MachineFiles& machine, const TargetChoice& choice) {
  Targets targets;
  std::set<std::string> seen;
  const auto add = [&](const Ids& ids) {
    for (const std::uint32_t id : ids) {
      std::optional<Process> process = Process::look_at(machine, id);
      if (process && seen.insert(process->key).second) {
        targets.processes.push_back(std::move(*process));
      }
    }
  };
  Ids named;
  for (const std::uint32_t id : choice.pids) {
    if (const std::uint32_t pid = process_of(machine, id)) named.push_back(pid);
  }
  Ids chosen = named;
  for (const std::string& cgroup : choice.cgroups) {
    const std::string folder = folder_of_cgroup(machine, cgroup);
    if (!folder.empty()) add_members(machine, folder, chosen);
  }
  std::map<std::uint32_t, TaskStatus> all;
  if (!named.empty() || !choice.names.empty()) all = all_processes(machine);
  for (const std::string& name : choice.names) {
    for (const auto& [pid, status] : all) {
      if (is_called(machine, pid, status.name, name)) chosen.push_back(pid);
    }
  }
  add(chosen);
  targets.chosen = targets.processes.size();
  add(descendants_of(named, all));
  return targets;
}

}  // namespace tapvm::base
