// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/run/targets.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kvm-module/tapvm.h"
#include "loader/session/subjects.hpp"

namespace tapvm::loader {

namespace {

u32 require_process(const char* option, u32 id) {
  const u32 pid = base::process_of({}, id);
  if (pid != 0 && base::live_thread_of({}, pid) != 0) return pid;
  throw Failure(pid != 0 ? fmt::format("{}: process {} has exited", option, id)
                         : fmt::format("{}: there is no process {}", option, id),
                "give an id that `ps` shows here; a container has other ids for its processes");
}

bool asks_about_targets(const Program& program) {
  const tvm_image& image = program.image();
  const auto selects = [](const tvm_site& site) { return (site.flags & TVM_SITE_SELECTS) != 0; };
  const auto asks = [&](const tvm_instruction& at) {
    if (at.opcode != TVM_INTR_I || at.operand_count < 2) return false;
    const s64 intrinsic = image.operands[at.first_operand + 1].value;
    return intrinsic == TVM_INTRINSIC_target || intrinsic == TVM_INTRINSIC_is_target ||
           intrinsic == TVM_INTRINSIC_next_target;
  };
  return std::ranges::any_of(program.sites(), selects) ||
         std::any_of(image.instructions, image.instructions + image.instruction_count, asks);
}

}  // namespace

void check_target_options(const RunOptions& options) {
  const base::TargetChoice& targets = options.targets;
  if (options.command && !targets.pids.empty()) {
    throw Failure("-c and -x both set target(), so only one can be given");
  }
  if (targets.size() > TAPVM_MAX_TARGETS) {
    throw Failure(
        fmt::format("-x, --cgroup and --name can be given {} times in all", TAPVM_MAX_TARGETS),
        "name a parent or a cgroup, which covers any number of processes");
  }
  if (options.runtime == Runtime::kUser && (targets.pids.size() > 1 || targets.is_open())) {
    throw Failure("--cgroup, --name and a second -x need the kernel", "leave out --runtime=user");
  }
  if (std::ranges::any_of(targets.cgroups, &std::string::empty)) {
    throw Failure("--cgroup needs a path", "for example /system.slice/nginx.service");
  }
  for (const std::string& name : targets.names) {
    if (name.empty() || name.size() >= sizeof(tapvm_target::name) || name.starts_with('/') ||
        name.starts_with("./")) {
      throw Failure(fmt::format("--name takes a process's name, not '{}'", name),
                    "give it without a folder, as `ps -e` shows it");
    }
  }
}

void settle_targets(RunOptions& options, Messages& messages) {
  std::vector<u32> pids;
  for (const u32 id : options.targets.pids) {
    const u32 pid = require_process("-x", id);
    if (pid != id) {
      messages.note(fmt::format("{} is a thread of process {}, which is the target.", id, pid));
    }
    if (std::ranges::find(pids, pid) == pids.end()) pids.push_back(pid);
  }
  options.targets.pids = std::move(pids);
  for (const std::string& cgroup : options.targets.cgroups) require_cgroup(cgroup);
  if (options.namespaces_pid != 0) {
    options.namespaces_pid = require_process("--target-namespaces", options.namespaces_pid);
  }
}

void warn_if_targets_are_unused(const Program& program, const RunOptions& options,
                                Messages& messages) {
  if (!options.targets.is_open() || asks_about_targets(program)) return;
  messages.warning("the script does not ask about its targets, so it covers the whole machine",
                   "start a handler with: if (!target_set_pid(pid())) next");
}

}  // namespace tapvm::loader
