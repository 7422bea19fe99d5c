// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/session/device.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "base/child.hpp"
#include "loader/base/files.hpp"
#include "loader/base/text.hpp"
#include "loader/program/kernel_match.hpp"

namespace tapvm::loader {

namespace {

constexpr char kWithoutModule[] =
    "a script with only begin, end and timer probes also runs with --runtime=user";

Descriptor try_open() {
  return Descriptor(::open(TAPVM_DEVICE, O_RDWR | O_CLOEXEC));
}

// Returns what modprobe had to say.
std::string run_modprobe() {
  Pipe said;
  const base::ChildSetup setup{.output = said.write_end.get(), .errors = said.write_end.get()};
  const std::vector<std::string> words{"modprobe", "tapvm"};
  pid_t child = base::start_child({"/sbin/modprobe", words}, setup);
  if (child < 0) child = base::start_child({"modprobe", words}, setup);
  if (child < 0) return system_failure("run modprobe").what();

  said.write_end = Descriptor();
  std::string text = read_to_end(said.read_end.get(), 1U << 16, "modprobe's output");
  said.read_end = Descriptor();
  ::waitpid(child, nullptr, 0);
  return text.substr(0, text.find_last_not_of('\n') + 1);
}

Failure absent_device(const std::string& modprobe_said) {
  if (::access("/sys/module/tapvm", F_OK) == 0) {
    return Failure("the tapvm module is loaded, but there is no " TAPVM_DEVICE,
                   "mount devtmpfs on /dev, or pass the device into this container");
  }
  std::string message = "the tapvm kernel module is not loaded";
  if (::geteuid() != 0) {
    return Failure(message + ", and only root can load it",
                   std::string("run this as root, for example with sudo\n") + kWithoutModule);
  }
  if (!modprobe_said.empty()) message += " (" + modprobe_said + ")";
  std::string cure = how_to_get_module(RunningKernel::here().release);
  if (!lockdown_mode().empty()) cure += "\nthis kernel is locked down, so it must be signed";
  return Failure(message, cure + "\n" + kWithoutModule);
}

bool means_absent(int error) {
  return error == ENOENT || error == ENODEV || error == ENXIO;
}

}  // namespace

std::string how_to_get(std::string_view probe_kind) {
  // The kernel's menus offer neither of these by itself.
  constexpr const char* kTracepoints = "CONFIG_TRACEPOINTS (set by CONFIG_FTRACE_SYSCALLS)";
  constexpr const char* kUprobes = "CONFIG_UPROBES (set by CONFIG_UPROBE_EVENTS)";
  constexpr std::pair<std::string_view, const char*> kOptions[] = {
      {"kretprobe", "CONFIG_KRETPROBES"},
      {"tracepoint", kTracepoints},
      {"sys", kTracepoints},
      {"process", kTracepoints},
      {"perf", "CONFIG_PERF_EVENTS"},
      {"watchpoint", "CONFIG_HAVE_HW_BREAKPOINT"},
      {"netfilter", "CONFIG_NETFILTER"},
      {"procfs", "CONFIG_PROC_FS"},
      {"uprobe", kUprobes},
      {"uretprobe", kUprobes}};
  if (probe_kind == "watchpoint" && RunningKernel::here().machine != "x86_64") {
    return "only x86-64 has these; probe the functions that use the variable, and read it there";
  }
  for (const auto& [prefix, option] : kOptions) {
    if (probe_kind.starts_with(prefix)) {
      return fmt::format("build the kernel with {}, and then the module again", option);
    }
  }
  return "load the tapvm.ko of release " TAPVM_VERSION " or later";
}

std::string lockdown_mode() {
  const std::string modes = peek_file(kLockdownFile);
  const std::size_t open = modes.find('[');
  if (open == std::string::npos) return {};
  const std::string mode = modes.substr(open + 1, modes.find(']') - open - 1);
  return mode == "none" ? "" : mode;
}

KernelSupport support_for(const std::string& release) {
  const std::size_t minor = release.find('.') + 1;
  const std::string series = release.substr(0, release.find_first_not_of("0123456789", minor));
  if (::strverscmp(series.c_str(), TAPVM_OLDEST_KERNEL) < 0) return KernelSupport::kTooOld;
  return ::strverscmp(series.c_str(), TAPVM_NEWEST_KERNEL) > 0 ? KernelSupport::kUntested
                                                               : KernelSupport::kSupported;
}

std::string how_to_get_module(const std::string& release) {
  const KernelSupport support = support_for(release);
  if (support == KernelSupport::kTooOld) {
    return fmt::format("it needs Linux {} or later; boot one in place of {}", TAPVM_OLDEST_KERNEL,
                       release);
  }
  return fmt::format(
      "install the package tapvm-dkms and the headers of kernel {}; or build tapvm.ko for it, "
      "then as root run `insmod tapvm.ko`, or install it and run `modprobe tapvm`\n"
      "if DKMS could not build it, make.log under /var/lib/dkms/tapvm says why{}",
      release,
      support == KernelSupport::kUntested
          ? "; this release is untested on kernels after " TAPVM_NEWEST_KERNEL
          : "");
}

Descriptor open_device() {
  Descriptor device = try_open();
  std::string modprobe_said;
  if (!device && means_absent(errno) && ::geteuid() == 0) {
    modprobe_said = run_modprobe();
    device = try_open();
  }
  if (device) return device;
  if (means_absent(errno)) throw absent_device(modprobe_said);
  if (errno == EACCES || errno == EPERM) throw permission_failure();
  throw system_failure("open " TAPVM_DEVICE);
}

tapvm_version module_version(int device) {
  tapvm_version version{};
  if (::ioctl(device, TAPVM_GET_VERSION, &version) >= 0) return version;
  throw errno == EPERM ? permission_failure()
                       : system_failure("ask " TAPVM_DEVICE " for its version");
}

void require_capable_module(const tapvm_version& version, const Program& program) {
  const std::string_view release = field_text(version.release);
  const std::string cure = "unload it with `rmmod tapvm`, and load the tapvm.ko of release " +
                           std::string(TAPVM_VERSION) + " or later";
  if (version.interface < TAPVM_INTERFACE_VERSION) {
    throw Failure(fmt::format("version mismatch: the loaded tapvm module ({}) has interface {}, "
                              "and this command needs {}",
                              release, version.interface, TAPVM_INTERFACE_VERSION),
                  cure);
  }
  if (const u64 format = little_endian(program.bytes(), 4, 4); version.format < format) {
    throw Failure(fmt::format("version mismatch: the loaded tapvm module ({}) reads format {}, "
                              "and {} has format {}",
                              release, version.format, program.name(), format),
                  cure);
  }
  for (const tvm_site& site : program.sites()) {
    if (site.kind >= TVM_PROBE_KIND_COUNT || (version.probe_kinds >> site.kind & 1) != 0) continue;
    throw Failure(fmt::format("probe {} needs {} support, which the loaded tapvm module ({}) lacks",
                              program.text(site.point), tvm_probe_kinds[site.kind].name, release),
                  how_to_get(tvm_probe_kinds[site.kind].name));
  }
}

Failure permission_failure() {
  if (const std::string mode = lockdown_mode(); !mode.empty() && ::geteuid() == 0) {
    return Failure(fmt::format("the kernel is locked down ({}), which forbids {}", mode,
                               mode == "integrity" ? "guru mode (-g)" : "tracing it"),
                   kLockdownCure);
  }
  if (::geteuid() == 0 && !is_regular_file(kLockdownFile)) {
    return Failure(
        "permission denied: tracing needs CAP_SYS_ADMIN, and a kernel that is not locked down",
        "to see which is lacking, run `mount -t securityfs none /sys/kernel/security` and try "
        "again");
  }
  return Failure("permission denied: tracing through " TAPVM_DEVICE " needs root (CAP_SYS_ADMIN)",
                 std::string("run this as root, for example with sudo\n") + kWithoutModule);
}

}  // namespace tapvm::loader
