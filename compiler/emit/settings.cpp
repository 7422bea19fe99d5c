// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/emit/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string>

#include "compiler/target/object/object.hpp"
#include "compiler/target/program/binary.hpp"
#include "compiler/target/target.hpp"

namespace tapvm::emission {
namespace {

void add_build_id(Image& image, const std::string& key, const std::vector<std::uint8_t>& build_id) {
  if (!build_id.empty()) add_setting(image, key, fmt::format("{:02x}", fmt::join(build_id, "")));
}

// An empty name stands for the kernel itself.
std::set<std::string> objects_relied_on(const Image& image, const target::Target& target) {
  const std::vector<std::string> layouts = target.layouts_used();
  std::set<std::string> objects(layouts.begin(), layouts.end());
  for (const tvm_address& address : image.addresses) {
    if (address.offset != 0) objects.emplace(image.strings[address.module]);
  }
  for (const tvm_site& site : image.sites) {
    const bool is_place = site.kind == TVM_PROBE_KPROBE || site.kind == TVM_PROBE_KRETPROBE ||
                          site.kind == TVM_PROBE_WATCHPOINT;
    if (is_place && site.offset != 0) objects.emplace(image.strings[site.module]);
  }
  return objects;
}

bool reads_registers(const Image& image) {
  return std::any_of(image.instructions.begin(), image.instructions.end(), [&](const auto& at) {
    if (at.opcode != TVM_INTR_I) return false;
    const s64 intrinsic = image.operands[at.first_operand + 1].value;
    return intrinsic == TVM_INTRINSIC_probe_register || intrinsic == TVM_INTRINSIC_any_register;
  });
}

// Each architecture numbers its system calls, and lays out what they take, in its own way.
bool has_syscall_sites(const Image& image) {
  return std::any_of(image.sites.begin(), image.sites.end(), [](const tvm_site& site) {
    return site.kind == TVM_PROBE_SYSCALL || site.kind == TVM_PROBE_SYSRETURN;
  });
}

}  // namespace

void add_setting(Image& image, std::string_view key, std::string_view value) {
  image.settings.push_back({image.strings.intern(key), image.strings.intern(value)});
}

void add_target_settings(Image& image, target::Target& target) {
  const std::set<std::string> objects = objects_relied_on(image, target);
  if (!objects.empty() || reads_registers(image) || has_syscall_sites(image)) {
    add_setting(image, "arch", target.architecture().name);
  }
  for (const target::Object* program : target.probed_programs()) {
    add_setting(image, "file:" + program->name(), program->binary()->fingerprint());
  }
  if (objects.empty()) return;
  add_setting(image, "release", target.release());
  add_build_id(image, "build-id", target.build_id());
  for (const std::string& name : objects) {
    if (target::Object* object = name.empty() ? nullptr : target.module(name)) {
      add_build_id(image, "build-id:" + name, object->build_id());
    }
  }
}

}  // namespace tapvm::emission
