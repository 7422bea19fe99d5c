// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// What /proc says of one process.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/machine_files.hpp"

namespace tapvm::base {

/// How the kernel ends the name of a mapped file that has been removed or replaced.
inline constexpr std::string_view kDeleted = " (deleted)";

struct TaskStatus {
  std::string name;
  bool has_exited = false;
  std::uint32_t parent = 0;
  std::uint64_t code_address = 0;
  bool is_running = false;
  std::uint64_t user_ticks = 0;  ///< Its time on the CPUs so far.
};

[[nodiscard]] std::optional<TaskStatus> status_of(const MachineFiles& machine, std::uint32_t id);
[[nodiscard]] std::vector<std::uint32_t> process_ids(const MachineFiles& machine);
/// All but the tracer.
[[nodiscard]] std::map<std::uint32_t, TaskStatus> all_processes(const MachineFiles& machine);
/// The process that a thread belongs to; 0 if there is no such thread.
[[nodiscard]] std::uint32_t process_of(const MachineFiles& machine, std::uint32_t thread);
/// One of a process's threads that has not exited, as its first may have; or 0.
[[nodiscard]] std::uint32_t live_thread_of(const MachineFiles& machine, std::uint32_t pid);

/// A file that a process has mapped as code, or would get by opening a path.
struct ProcessFile {
  std::string name;  ///< Its path within the process's root, perhaps with kDeleted.
  std::string way;   ///< A path that leads to it from outside.
  /// The path that it may have outside too, where a file of that name may also be another.
  std::string outer_name{};
  std::string key{};          ///< If two processes have the same key, they have the same file.
  std::uint64_t address = 0;  ///< Where it is mapped, or 0.

  [[nodiscard]] bool is_deleted() const { return name.ends_with(kDeleted); }
};

/// A process's files, as they were when it was looked at.
struct Process {
  std::uint32_t pid = 0;
  std::uint32_t thread = 0;  ///< Through which the paths lead.
  std::string root;
  /// Whether a path may lead it to another file than it leads us.
  bool has_own_root = false;
  ProcessFile program;
  std::vector<ProcessFile> libraries;
  /// If two processes have the same key, there is no need to look at both.
  std::string key;

  /// Nothing if it has ended, is a kernel thread, or is another user's.
  static std::optional<Process> look_at(const MachineFiles& machine, std::uint32_t id);

  [[nodiscard]] std::vector<ProcessFile> mapped() const;
  /// What an absolute path means to it: any file that it has loaded from there, and then the one
  /// that is there now.
  [[nodiscard]] std::vector<ProcessFile> files_at(const MachineFiles& machine,
                                                  const std::string& path) const;
};

}  // namespace tapvm::base
