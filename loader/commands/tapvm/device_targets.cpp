// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/commands/tapvm/device_targets.hpp"

#include <fmt/core.h>

#include "compiler/native/toolchain.hpp"

namespace tapvm::loader {

DeviceTargets::DeviceTargets(const TapvmOptions& options) : common_(options.compile.target) {
  common_.kernel.clear();
  common_.index.clear();
  for (const std::string& kernel : options.kernels) add({false, kernel});
  for (const std::string& index : options.indexes) add({true, index});
}

void DeviceTargets::add(Given given) try {
  target::TargetOptions alone;
  (given.is_index ? alone.index : alone.kernel) = given.value;
  given.release = target::Target(alone).release();
  given.build_id = native::kernel_id(alone);
  given_.push_back(std::move(given));
} catch (const target::Error& error) {
  throw Failure(error.what(), error.hint());
}

target::TargetOptions DeviceTargets::choose(const DeviceKernel& kernel) {
  target::TargetOptions target = common_;
  target.architecture = kernel.machine;
  for (Given& given : given_) {
    const bool is_other_build =
        !given.build_id.empty() && !kernel.build_id.empty() && given.build_id != kernel.build_id;
    if (given.release != kernel.release || is_other_build) continue;
    (given.is_index ? target.index : target.kernel) = given.value;
    given.is_used = true;
  }
  if (target.kernel.empty()) target.kernel = kernel.release;
  return target;
}

std::vector<std::string> DeviceTargets::unused() const {
  std::vector<std::string> options;
  for (const Given& given : given_) {
    if (given.is_used) continue;
    options.push_back(fmt::format("{} {}", given.is_index ? "--index" : "-r", given.value));
  }
  return options;
}

}  // namespace tapvm::loader
