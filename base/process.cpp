// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/process.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <set>

#include "base/paths.hpp"

namespace tapvm::base {
namespace {

struct CodeMapping {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::string file;  // Its device, inode and name.
  std::string name;
};

std::vector<CodeMapping> code_mappings_in(const std::string& maps) {
  std::vector<CodeMapping> mappings;
  for (const std::string& line : split_at(maps, '\n')) {
    CodeMapping mapping;
    std::array<char, 5> rights{};
    int file = 0;
    int name = 0;
    // NOLINTNEXTLINE(cert-err34-c)
    std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %4s %*s %n%*s %*s %n", &mapping.start,
                &mapping.end, rights.data(), &file, &name);
    if (name == 0 || rights[2] != 'x' || line[static_cast<std::size_t>(name)] != '/') continue;
    mapping.name = line.substr(static_cast<std::size_t>(name));
    const std::vector<std::string> words =
        split_at(std::string_view(line).substr(static_cast<std::size_t>(file)), ' ');
    mapping.file = fmt::format("{} {} {}", words[0], words[1], mapping.name);
    mappings.push_back(std::move(mapping));
  }
  return mappings;
}

// What the names of mappings start with, in a process that has called chroot().
std::string start_of_names(const std::string& root_link) {
  std::string text(PATH_MAX, '\0');
  const ssize_t size = readlink(root_link.c_str(), text.data(), text.size());
  text.resize(size > 1 ? static_cast<std::size_t>(size) : 0);
  return text;
}

// An upgrade may have removed libz.so.1.2, to which libz.so.1 led, or renamed it on the way out.
bool was_loaded_from(const ProcessFile& file, const std::string& path) {
  return file.is_deleted() && file.name.starts_with(path) && file.name.size() > path.size() &&
         (file.name.size() == path.size() + kDeleted.size() || file.name[path.size()] == '.' ||
          file.name[path.size()] == ';');
}

}  // namespace

std::optional<TaskStatus> status_of(const MachineFiles& machine, std::uint32_t id) {
  // Counted from the field after the name; see proc(5).
  constexpr std::size_t kUserTicks = 11;
  constexpr std::size_t kCodeAddress = 23;
  const std::string line = machine.text(fmt::format("/proc/{}/stat", id));
  const std::size_t start = line.find('(');
  const std::size_t end = line.rfind(')');
  if (end == std::string::npos || start > end) return std::nullopt;
  const std::vector<std::string> fields = split_at(std::string_view(line).substr(end + 1), ' ');
  if (fields.size() <= kCodeAddress) return std::nullopt;
  return TaskStatus{line.substr(start + 1, end - start - 1),
                    fields[0] == "Z" || fields[0] == "X",
                    static_cast<std::uint32_t>(std::strtoul(fields[1].c_str(), nullptr, 10)),
                    std::strtoull(fields[kCodeAddress].c_str(), nullptr, 10),
                    fields[0] == "R",
                    std::strtoull(fields[kUserTicks].c_str(), nullptr, 10)};
}

std::vector<std::uint32_t> process_ids(const MachineFiles& machine) {
  std::vector<std::uint32_t> ids;
  for (const std::string& name : machine.folders_in("/proc")) {
    const auto pid = static_cast<std::uint32_t>(std::strtoul(name.c_str(), nullptr, 10));
    if (pid != 0) ids.push_back(pid);
  }
  return ids;
}

std::map<std::uint32_t, TaskStatus> all_processes(const MachineFiles& machine) {
  const auto tracer = static_cast<std::uint32_t>(machine.root.empty() ? getpid() : 0);
  std::map<std::uint32_t, TaskStatus> all;
  for (const std::uint32_t pid : process_ids(machine)) {
    if (pid == tracer) continue;
    if (std::optional<TaskStatus> status = status_of(machine, pid)) all[pid] = std::move(*status);
  }
  return all;
}

std::uint32_t process_of(const MachineFiles& machine, std::uint32_t thread) {
  constexpr std::string_view kLabel = "\nTgid:";
  const std::string status = machine.text(fmt::format("/proc/{}/status", thread));
  const std::size_t at = status.find(kLabel);
  if (at == std::string::npos) return 0;
  return static_cast<std::uint32_t>(std::strtoul(&status[at + kLabel.size()], nullptr, 10));
}

std::uint32_t live_thread_of(const MachineFiles& machine, std::uint32_t pid) {
  const auto is_live = [&](std::uint32_t id) {
    const std::optional<TaskStatus> status = status_of(machine, id);
    return status && !status->has_exited;
  };
  if (is_live(pid)) return pid;
  for (const std::string& name : machine.names_in(fmt::format("/proc/{}/task", pid))) {
    const auto thread = static_cast<std::uint32_t>(std::strtoul(name.c_str(), nullptr, 10));
    if (is_live(thread)) return thread;
  }
  return 0;
}

std::optional<Process> Process::look_at(const MachineFiles& machine, std::uint32_t id) {
  Process process;
  process.pid = id;
  process.thread = live_thread_of(machine, id);
  const std::optional<TaskStatus> status = status_of(machine, process.thread);
  const std::string folder = fmt::format("/proc/{}", process.thread);
  const std::string maps = status ? machine.text(folder + "/maps") : "";
  if (!status || maps.empty()) return std::nullopt;

  process.root = folder + "/root";
  const std::string here = machine.root + folder;
  process.has_own_root =
      !is_same_file(here + "/root", "/") || !is_same_file(here + "/ns/mnt", "/proc/self/ns/mnt");
  // The same file of an image is another in each container that shows it.
  const std::string view = identity_of(here + "/root") + ' ' + identity_of(here + "/ns/mnt");
  const std::string start = start_of_names(here + "/root");
  process.program = {"", folder + "/exe", "", fmt::format("program of {}", id)};
  std::set<std::string> seen;
  for (const CodeMapping& mapping : code_mappings_in(maps)) {
    if (!seen.insert(mapping.file).second) continue;
    const std::size_t skipped = mapping.name.starts_with(start + '/') ? start.size() : 0;
    ProcessFile file{mapping.name.substr(skipped),
                     fmt::format("{}/map_files/{:x}-{:x}", folder, mapping.start, mapping.end),
                     mapping.name, view + ' ' + mapping.file, mapping.start};
    process.key += file.key + '\n';
    if (status->code_address >= mapping.start && status->code_address < mapping.end) {
      file.way = process.program.way;
      process.program = std::move(file);
      continue;
    }
    // Only root may follow those links.
    if (machine.root.empty() && geteuid() != 0 && !file.is_deleted()) {
      file.way = process.root + file.name;
    }
    process.libraries.push_back(std::move(file));
  }
  process.key += process.program.key;
  return process;
}

std::vector<ProcessFile> Process::mapped() const {
  std::vector<ProcessFile> files{program};
  files.insert(files.end(), libraries.begin(), libraries.end());
  return files;
}

std::vector<ProcessFile> Process::files_at(const MachineFiles& machine,
                                           const std::string& path) const {
  const auto resolved = [&](const std::string& inner) {
    const std::string real = real_path(machine.root, root + inner);
    return real.starts_with(root) ? real.substr(root.size()) : inner;
  };
  // From a device, this brings the links on the way.
  static_cast<void>(machine.here(root + path));
  const std::string real = resolved(path);
  const std::string last_link =
      fmt::format("{}/{}", resolved(directory_of(path)), file_name_of(path));

  std::vector<ProcessFile> files = mapped();
  std::erase_if(files, [&](const ProcessFile& file) {
    return file.name != real && !was_loaded_from(file, real) && !was_loaded_from(file, last_link);
  });
  struct stat status {};
  if (std::ranges::find(files, real, &ProcessFile::name) == files.end() &&
      real_path(machine.root, root + path).starts_with(root) &&
      stat((machine.root + root + real).c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
    files.push_back({real, root + real, real, identity_of(machine.root + root + real) + real});
  }
  return files;
}

}  // namespace tapvm::base
