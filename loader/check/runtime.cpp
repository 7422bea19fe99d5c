// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/check/runtime.hpp"

#include <fmt/core.h>

#include <optional>

#include "loader/base/files.hpp"
#include "loader/base/text.hpp"
#include "loader/program/kernel_match.hpp"
#include "loader/session/device.hpp"
#include "loader/session/session.hpp"

namespace tapvm::loader {

namespace {

struct ProbeFamily {
  tvm_probe_kind kind;
  const char* name;
  const char* points;
};

constexpr ProbeFamily kProbeFamilies[] = {
    {TVM_PROBE_TIMER, "timers", "timer.ms, timer.s, timer.jiffies"},
    {TVM_PROBE_PROFILE, "profiling", "timer.profile"},
    {TVM_PROBE_KPROBE, "kernel functions", "kernel.function, kernel.statement, module, kprobe"},
    {TVM_PROBE_KRETPROBE, "kernel returns", "kernel.function.return"},
    {TVM_PROBE_TRACEPOINT, "tracepoints", "kernel.trace, and most of the tapset's aliases"},
    {TVM_PROBE_SYSCALL, "system calls", "syscall, syscall_any"},
    {TVM_PROBE_PROCESS, "process lifetimes", "process.begin, process.end"},
    {TVM_PROBE_UPROBE, "user functions", "process.function, process.mark"},
    {TVM_PROBE_PERF, "perf events", "perf; hardware events also need a CPU that counts them"},
    {TVM_PROBE_WATCHPOINT, "watchpoints", "kernel.data, process.data"},
    {TVM_PROBE_NETFILTER, "netfilter hooks", "netfilter"},
    {TVM_PROBE_PROCFS_READ, "procfs files", "procfs, prometheus"},
};

// `probe begin {}`, made without the compiler.
Program empty_program() {
  tvm_bytes nothing{"", 0};
  tvm_function handler{};
  handler.instruction_count = 1;
  tvm_instruction only{TVM_RET, 0, 0, 0};
  tvm_site begin{};
  begin.kind = TVM_PROBE_BEGIN;
  tvm_image image{};
  image.strings = &nothing;
  image.functions = &handler;
  image.instructions = &only;
  image.sites = &begin;
  image.string_count = image.function_count = image.instruction_count = image.site_count = 1;
  return Program::from_image("a trial script", image);
}

std::optional<Failure> refusal_of(tvm_engine engine) try {
  tvm_parameters parameters{};
  tvm_default_parameters(&parameters);
  parameters.engine = engine;
  open_kernel_session(empty_program(), parameters);
  return std::nullopt;
} catch (const Failure& failure) {
  return failure;
}

void check_kernel(Checklist& list) {
  const RunningKernel kernel = RunningKernel::here();
  const std::string detail = fmt::format("Linux {} on {}", kernel.release, kernel.machine);
  switch (support_for(kernel.release)) {
    case KernelSupport::kSupported:
      return list.has("kernel", detail);
    case KernelSupport::kUntested:
      return list.has("kernel", detail + ", which is untested: this release is tested up to " +
                                    TAPVM_NEWEST_KERNEL);
    case KernelSupport::kTooOld:
      return list.lacks("kernel", detail + ", for which the module does not build",
                        "run Linux " TAPVM_OLDEST_KERNEL " or later");
  }
}

void check_lockdown(Checklist& list) {
  constexpr char kName[] = "free of lockdown";
  const std::string mode = lockdown_mode();
  if (mode.empty()) {
    const bool is_known = is_regular_file(kLockdownFile);
    list.has(kName,
             is_known ? "none is in force" : "none is reported, as securityfs shows no mode");
  } else if (mode == "integrity") {
    list.lacks(kName, "integrity: modules must be signed, and guru mode is refused", kLockdownCure);
  } else {
    list.fails(kName, mode + ": tracing is refused", kLockdownCure);
  }
}

void check_module_loading(Checklist& list) {
  constexpr char kName[] = "unsigned modules";
  if (!is_regular_file("/proc/modules")) {
    list.lacks(kName, "there is no /proc/modules",
               "build the kernel with CONFIG_MODULES, and mount /proc");
  } else if (peek_file("/proc/sys/kernel/modules_disabled").starts_with('1')) {
    list.lacks(kName, "kernel.modules_disabled is set, so no more modules load",
               "load tapvm at boot, before that is set; native code cannot be used");
  } else if (peek_file("/sys/module/module/parameters/sig_enforce").starts_with('Y') ||
             !lockdown_mode().empty()) {
    list.lacks(kName, "the kernel loads only signed modules",
               "sign tapvm.ko, and any native code, with a key that the kernel trusts");
  } else {
    list.has(kName, "the kernel loads them");
  }
}

std::optional<tapvm_version> check_module(Checklist& list) try {
  const tapvm_version version = module_version(open_device().get());
  require_capable_module(version, empty_program());
  list.has("module", fmt::format("tapvm {} is loaded, with interface {} and bytecode format {}",
                                 field_text(version.release), version.interface, version.format));
  return version;
} catch (const Failure& failure) {
  list.fails("module", failure.what(), failure.hint());
  return std::nullopt;
}

void check_engines(Checklist& list) {
  list.start_group("Engines");
  if (const std::optional<Failure> refusal = refusal_of(TVM_ENGINE_INTERPRETER)) {
    return list.fails("interpreter", refusal->what(), refusal->hint());
  }
  list.has("interpreter", "the module loads a trial script");
  if (const std::optional<Failure> refusal = refusal_of(TVM_ENGINE_JIT)) {
    return list.lacks("jit", refusal->what(),
                      "use a kernel with CONFIG_BPF_JIT, build the module for it, and run "
                      "`sysctl net.core.bpf_jit_enable=1`");
  }
  list.has("jit", "the module compiles a trial script");
}

void check_probe_kinds(Checklist& list, const tapvm_version& version) {
  constexpr char kKprobesSwitch[] = "/sys/kernel/debug/kprobes/enabled";
  const bool are_kprobes_off = peek_file(kKprobesSwitch).starts_with('0');
  list.start_group("Probe kinds");
  for (const auto& [kind, name, points] : kProbeFamilies) {
    if ((version.probe_kinds >> kind & 1) == 0) {
      list.lacks(name, points, how_to_get(tvm_probe_kinds[kind].name));
    } else if (are_kprobes_off && (kind == TVM_PROBE_KPROBE || kind == TVM_PROBE_KRETPROBE)) {
      list.lacks(name, "kprobes are switched off", fmt::format("echo 1 > {}", kKprobesSwitch));
    } else {
      list.has(name, points);
    }
  }
}

}  // namespace

void require_only_check(const RunOptions& options) {
  if (options.runtime == Runtime::kUser) {
    throw Failure("--check is about the kernel, of which --runtime=user needs nothing",
                  "leave out one of them");
  }
  if (options.command || !options.output.path.empty() || is_one_document(options.output.format)) {
    throw Failure("--check runs no script, so it takes no -c or -o, and no other format",
                  "it writes text or JSON to standard output");
  }
}

void check_runtime(Checklist& list) {
  list.start_group("Tracing");
  check_kernel(list);
  check_lockdown(list);
  check_module_loading(list);
  if (const std::optional<tapvm_version> version = check_module(list)) {
    check_engines(list);
    check_probe_kinds(list, *version);
  }
}

}  // namespace tapvm::loader
