// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/commands/tapvm/check.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "compiler/native/toolchain.hpp"
#include "loader/base/files.hpp"
#include "loader/check/runtime.hpp"

namespace tapvm::loader {

namespace {

// Those behind a kind of probe or an engine are judged by asking the module.
constexpr std::pair<const char*, const char*> kKernelOptions[] = {
    {"CONFIG_MODULES", "needed for the module"},
    {"CONFIG_KPROBES", "needed for the module"},
    {"CONFIG_EVENTFD", "needed by the commands"},
    {"CONFIG_MODULE_UNLOAD", "upgrading without a reboot, and removing native code"},
    {"CONFIG_UNIX", "detached sessions"},
    {"CONFIG_STACKTRACE", "kernel backtraces from timers and tracepoints"},
    {"CONFIG_KALLSYMS_ALL", "the global variables of modules"},
};

void check_kernel_options(const target::TargetOptions& options, Checklist& list) {
  list.start_group("Kernel options");
  target::Target target(options);
  if (!target.has_config()) {
    return list.lacks("configuration", "not found, so the options are not known",
                      fmt::format("copy the kernel's .config to /boot/config-{}, or build it with "
                                  "CONFIG_IKCONFIG_PROC",
                                  target.release()));
  }
  for (const auto& [option, use] : kKernelOptions) {
    const std::string cure = fmt::format("build the kernel with {}=y", option);
    if (!target.config(option).empty()) {
      list.has(option, use);
    } else if (std::string_view(use).starts_with("needed")) {
      list.fails(option, use, cure);
    } else {
      list.lacks(option, use, cure);
    }
  }
}

void check_source(target::TargetOptions options, const char* name, const char* use,
                  const std::string& cure, Checklist& list) {
  std::string origin;
  std::string refusals;
  options.source = target::parse_source(name);
  options.report = [&](const std::string& line) { origin = line.substr(line.find('(')); };
  options.warn = [&](const std::string& line) { refusals += "\n" + line; };
  try {
    target::Target target(options);
    static_cast<void>(target.kernel());
    list.has(name, fmt::format("{} {}", use, origin));
  } catch (const target::Error& error) {
    list.lacks(name, error.what(), cure + refusals);
  }
}

void check_sources(const target::TargetOptions& options, Checklist& list) {
  list.start_group("Debug sources");
  const std::string release = target::Target(options).release();
  check_source(options, "index", "everything, and quickly",
               fmt::format("where the kernel's DWARF is, run `tapvm -r {0} --make-index FILE`, and "
                           "put FILE at /lib/modules/{0}/tapvm.index",
                           release),
               list);
  check_source(
      options, "dwarf", "everything",
      TAPVM_DWARF
          ? fmt::format("install the kernel's debug package (on Debian, linux-image-{}-dbg), or "
                        "use an index",
                        release)
          : "use an index, or compile on a workstation with `tapvm -p4 -r DIR`",
      list);
  check_source(options, "btf", "parameters and types",
               "build the kernel with CONFIG_DEBUG_INFO_BTF=y, or use an index", list);
  check_source(options, "symbols", "functions by name",
               "build the kernel with CONFIG_KALLSYMS=y, and mount /proc", list);
}

void check_toolchain(const TapvmOptions& options, Checklist& list) {
  list.start_group("Native code");
  try {
    target::TargetOptions here = options.compile.target;
    if (std::exchange(here.fetch, {})) here.sysroot.clear();  // A device's code is built here.
    const native::Toolchain toolchain = native::find_toolchain(here, options.make_variables);
    list.has("toolchain", "make, and the headers in " + toolchain.tree);
  } catch (const target::Error& error) {
    list.lacks("toolchain", error.what(), error.hint());
  }
}

}  // namespace

void check_compiling(const TapvmOptions& options, Checklist& list) try {
  // A check should not download hundreds of megabytes.
  ::unsetenv("DEBUGINFOD_URLS");
  check_kernel_options(options.compile.target, list);
  check_sources(options.compile.target, list);
  check_toolchain(options, list);
} catch (const target::Error& error) {
  throw Failure(error.what(), error.hint());
}

int check_this_machine(const TapvmOptions& options, Messages& messages) {
  Checklist list;
  check_compiling(options, list);
  check_runtime(list);
  return list.write(options.common.run.output, messages);
}

}  // namespace tapvm::loader
