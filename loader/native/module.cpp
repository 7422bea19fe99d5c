// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/native/module.hpp"

#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "kvm-module/tapvm.h"
#include "loader/base/files.hpp"
#include "loader/base/text.hpp"
#include "loader/program/kernel_match.hpp"
#include "loader/session/device.hpp"

namespace tapvm::loader {

namespace {

constexpr char kRebuild[] =
    "build it again with the tapvm of this module's release, and -r for this kernel";
constexpr char kSign[] =
    "make it with `tapvm --make-native`, sign it, and give it with --native-module";
constexpr unsigned kMostRenames = 255;

// The value of a MODULE_INFO, up to its first space.
std::string_view module_info(std::string_view module, std::string_view key) {
  const std::string start = fmt::format("{}=", key);
  const std::size_t at = module.rfind(start);
  if (at == std::string_view::npos) return {};
  const std::string_view value = module.substr(at + start.size());
  return value.substr(0, value.find_first_of(std::string_view(" \0", 2)));
}

// The kernel checks less than this, and says why only in its log.
void require_fresh(std::string_view module, int device) {
  const std::string_view runtime = module_info(module, "tapvm_runtime");
  if (!module.starts_with(ELFMAG) || runtime.empty()) {
    throw Failure("the native code is not a module that tapvm made", kRebuild);
  }
  const RunningKernel kernel = RunningKernel::here();
  if (const std::string_view release = module_info(module, "vermagic"); release != kernel.release) {
    throw Failure(fmt::format("the native code is stale: it is for kernel {}, and this is {}",
                              release, kernel.release),
                  kRebuild);
  }
  const std::string_view wanted = module_info(module, "tapvm_kernel");
  const std::string found = kernel.build_id();
  if (!wanted.empty() && !found.empty() && wanted != found) {
    throw Failure("the native code is stale: it is for another build of this kernel", kRebuild);
  }
  const tapvm_version version = module_version(device);
  if (runtime != fmt::format("{:#018x}", version.runtime)) {
    throw Failure(fmt::format("the native code is stale: it is for another version of tapvm.ko "
                              "than the loaded one ({})",
                              field_text(version.release)),
                  kRebuild);
  }
}

Failure explain(int error) {
  const std::string start = "the native module cannot be loaded: ";
  switch (error) {
    case ESRCH:
      return Failure("the native code is stale: it was made from another program", kRebuild);
    case EKEYREJECTED:
    case ENOKEY:
    case EBADMSG:
      return Failure(start + "this kernel takes only signed modules", kSign);
    case EPERM:
      if (peek_file("/proc/sys/kernel/modules_disabled").starts_with('1')) {
        return Failure(start + "kernel.modules_disabled is set");
      }
      return Failure(start + "that needs CAP_SYS_MODULE, and a signature under lockdown", kSign);
    case EACCES:
      return Failure(start + "embedded C needs guru mode", "compile the script with -g");
    default:
      return Failure(start + std::strerror(error), "`dmesg` may say more");
  }
}

// The names are equally long, so nothing in the file moves.
void rename(std::string& module, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = module.find(from, at)) != std::string::npos; at += to.size()) {
    module.replace(at, from.size(), to);
  }
}

void remove_module(const char* name) {
  ::syscall(SYS_delete_module, name, O_NONBLOCK);
}

}  // namespace

NativeModules::~NativeModules() {
  for (const std::string& name : names_) remove_module(name.c_str());
}

void NativeModules::load(std::string module, int device) {
  require_fresh(module, device);
  const std::string parameters = fmt::format("session={}", device);
  std::string name = TAPVM_NATIVE_NAME;
  // Each session has its own copy. The first keeps its name, and so any signature.
  for (unsigned renames = 1;
       ::syscall(SYS_init_module, module.data(), module.size(), parameters.c_str()) != 0;) {
    if (errno == EINTR) continue;
    if ((errno != EEXIST && errno != EBUSY) || renames > kMostRenames) throw explain(errno);
    std::string next = fmt::format(TAPVM_NATIVE_PREFIX "{:06x}{:02x}", ::getpid(), renames++);
    rename(module, name, next);
    name = std::move(next);
  }
  names_.push_back(std::move(name));
}

void remove_idle_native_modules() {
  const auto holders = list_directory("/sys/module/tapvm/holders");
  if (!holders) return;
  for (const std::string& name : *holders) {
    if (name.starts_with(TAPVM_NATIVE_PREFIX)) remove_module(name.c_str());
  }
}

}  // namespace tapvm::loader
