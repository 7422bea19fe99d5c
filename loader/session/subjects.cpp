// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/session/subjects.hpp"

#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kvm-module/tapvm.h"
#include "loader/base/files.hpp"

namespace tapvm::loader {

namespace {

void add_target(int device, const tapvm_target& target, const std::string& what) {
  if (::ioctl(device, TAPVM_ADD_TARGET, &target) < 0) throw system_failure("trace " + what);
}

void add_process(int device, tapvm_target_kind kind, u32 pid) {
  add_target(device, {kind, static_cast<s32>(pid), {}}, fmt::format("process {}", pid));
}

void give_file(int device, const MatchedFile& file) {
  const Descriptor open = open_to_read(file.way);
  const tapvm_given_file request{reinterpret_cast<std::uintptr_t>(file.name.data()),
                                 static_cast<u32>(file.name.size()),
                                 open.get(),
                                 file.address,
                                 file.thread,
                                 0};
  if (::ioctl(device, TAPVM_GIVE_FILE, &request) >= 0) return;
  if (errno == EEXIST) {
    throw Failure(fmt::format("the targets have several copies of {}, and the script would miss "
                              "that of process {}",
                              file.name, file.thread),
                  "run it for each container with -x or --cgroup, or give tapvm the script's "
                  "source with the program's path in process(\"PATH\")");
  }
  if (errno != ESTALE) throw system_failure("trace " + file.name);
  throw Failure(fmt::format("{} has been overwritten in its overlay since process {} loaded it",
                            file.name, file.thread),
                "the overlay hides the code that it runs; restart it, or give the path of the file "
                "in the lower layer");
}

}  // namespace

std::string require_cgroup(const std::string& cgroup) {
  std::string folder = base::folder_of_cgroup({}, cgroup);
  if (folder.empty()) {
    throw Failure("--cgroup needs cgroup v2, which is not mounted",
                  "run `mount -t cgroup2 none /sys/fs/cgroup`, or use -x or --name");
  }
  if (!is_regular_file(folder + "/cgroup.procs")) {
    throw Failure(fmt::format("there is no cgroup v2 at {}", folder),
                  "give its folder, or the path that follows 0:: in /proc/PID/cgroup");
  }
  return folder;
}

void tell_module(int device, const Subjects& subjects) {
  const base::TargetChoice& targets = subjects.targets;
  for (std::size_t i = 1; i < targets.pids.size(); ++i) {
    add_process(device, TAPVM_TARGET_PROCESS, targets.pids[i]);
  }
  for (const std::string& cgroup : targets.cgroups) {
    const Descriptor folder = open_to_read(require_cgroup(cgroup));
    add_target(device, {TAPVM_TARGET_CGROUP, folder.get(), {}}, "cgroup " + cgroup);
  }
  for (const std::string& name : targets.names) {
    tapvm_target target{TAPVM_TARGET_NAME, 0, {}};
    name.copy(target.name, sizeof target.name - 1);
    add_target(device, target, "processes called " + name);
  }
  if (subjects.namespaces_pid != 0) {
    add_process(device, TAPVM_TARGET_NAMESPACES, subjects.namespaces_pid);
  }
  for (const MatchedFile& file : subjects.files) give_file(device, file);
}

void Unmapper::operator()(void* start) const {
  ::munmap(start, size);
}

FileCopies map_for_trials(const std::vector<MatchedFile>& files) {
  FileCopies copies;
  for (const MatchedFile& file : files) {
    const Descriptor open(file.is_probed ? ::open(file.way.c_str(), O_RDONLY | O_CLOEXEC) : -1);
    char word_size = 0;
    // The kernel would decode another word size's instructions as this one's.
    if (::pread(open.get(), &word_size, 1, EI_CLASS) != 1 ||
        word_size != (sizeof(long) == 8 ? ELFCLASS64 : ELFCLASS32)) {
      continue;
    }
    const auto size = static_cast<std::size_t>(::lseek(open.get(), 0, SEEK_END));
    void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, open.get(), 0);
    if (start != MAP_FAILED) copies.emplace_back(start, Unmapper{size});
  }
  return copies;
}

}  // namespace tapvm::loader
