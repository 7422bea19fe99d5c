// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/program/kernel_match.hpp"

#include <elf.h>
#include <fmt/core.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cstring>

#include "loader/base/files.hpp"

namespace tapvm::loader {

namespace {

// SystemTap's name for what uname calls a machine.
std::string architecture_of(const std::string& machine) {
  if (machine.starts_with("aarch64")) return "arm64";
  if (machine.starts_with("armv")) return "arm";
  return machine;
}

u64 padded(u32 size) {
  return (u64{size} + 3) & ~u64{3};
}

void require_same(const Program& program, std::string_view what, std::string_view wanted,
                  std::string_view found) {
  if (wanted.empty() || wanted == found) return;
  throw Failure(fmt::format("{} was compiled for {} {}, but this machine has {}", program.name(),
                            what, wanted, found),
                "compile the script on this machine, or give `tapvm -r` this kernel's build tree");
}

void require_same_module(const Program& program, std::string module, std::string_view wanted,
                         const RunningKernel& kernel) {
  std::replace(module.begin(), module.end(), '-', '_');
  const std::string found = build_id_in(
      peek_file(fmt::format("{}/module/{}/notes/.note.gnu.build-id", kernel.sysfs, module)));
  // A module that is not loaded yet has nothing to compare.
  if (found.empty()) return;
  require_same(program, fmt::format("module {} with build id", module), wanted, found);
}

}  // namespace

RunningKernel RunningKernel::here() {
  utsname names{};
  ::uname(&names);
  return {names.machine, names.release, "/sys", names.version};
}

std::string RunningKernel::build_id() const {
  return build_id_in(peek_file(sysfs + "/kernel/notes"));
}

std::string build_id_in(std::string_view notes) {
  Elf32_Nhdr header;  // The same on every word size.
  while (notes.size() >= sizeof header) {
    std::memcpy(&header, notes.data(), sizeof header);
    notes.remove_prefix(sizeof header);
    if (padded(header.n_namesz) + header.n_descsz > notes.size()) break;
    const std::string_view owner = notes.substr(0, header.n_namesz);
    notes.remove_prefix(static_cast<std::size_t>(padded(header.n_namesz)));
    if (header.n_type == NT_GNU_BUILD_ID && owner == std::string_view("GNU\0", 4)) {
      std::string hex;
      for (const char byte : notes.substr(0, header.n_descsz)) {
        hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
      }
      return hex;
    }
    notes.remove_prefix(std::min(static_cast<std::size_t>(padded(header.n_descsz)), notes.size()));
  }
  return {};
}

void require_matching_kernel(const Program& program, const RunningKernel& kernel) {
  Settings settings = program.settings();
  require_same(program, "architecture", settings[setting::kArchitecture],
               architecture_of(kernel.machine));
  require_same(program, "kernel release", settings[setting::kRelease], kernel.release);

  if (const std::string& wanted = settings[setting::kBuildId]; !wanted.empty()) {
    const std::string found = kernel.build_id();
    if (found.empty()) {
      throw Failure(
          fmt::format("{} needs the kernel with build id {}, but {}/kernel/notes gives no build id",
                      program.name(), wanted, kernel.sysfs),
          "mount sysfs: mount -t sysfs sysfs /sys");
    }
    require_same(program, "kernel build id", wanted, found);
  }

  const std::string_view prefix = setting::kModuleBuildIdPrefix;
  for (const auto& [key, wanted] : settings) {
    if (!key.starts_with(prefix)) continue;
    require_same_module(program, key.substr(prefix.size()), wanted, kernel);
  }
}

}  // namespace tapvm::loader
