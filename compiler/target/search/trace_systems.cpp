// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/search/trace_systems.hpp"

#include <fmt/core.h>
#include <sys/mount.h>

#include "base/paths.hpp"
#include "compiler/target/files/file.hpp"

namespace tapvm::target {
namespace {

/// The mount is in no folder, so nobody else sees it, and it goes with its descriptor.
std::optional<std::string> events_of_own_mount() {
  const Descriptor context(fsopen("tracefs", FSOPEN_CLOEXEC));
  if (fsconfig(context.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) != 0) return std::nullopt;
  const Descriptor root(fsmount(context.get(), FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY));
  return read_file(fmt::format("/proc/self/fd/{}/available_events", root.get()));
}

}  // namespace

std::map<std::string, std::string> running_trace_systems() {
  std::optional<std::string> events = read_file("/sys/kernel/tracing/available_events");
  if (!events) events = events_of_own_mount();
  std::map<std::string, std::string> systems;
  for (const std::string& line : base::split_at(events.value_or(""), '\n')) {
    // A user's own event may be named like a tracepoint, but the kernel lists the newest first.
    systems[line.substr(line.find(':') + 1)] = line.substr(0, line.find(':'));
  }
  return systems;
}

}  // namespace tapvm::target
