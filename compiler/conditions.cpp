// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/conditions.hpp"

#include "compiler/sema/model/context.hpp"

namespace tapvm {
namespace {

std::string condition_value(std::string_view name, const CompileOptions& options,
                            target::Target& target) {
  if (name == "arch") return std::string(target.architecture().name);
  if (name == "kernel_vr") return target.release();
  if (name == "kernel_v") return target.release().substr(0, target.release().find('-'));
  if (name == "guru_mode") return options.guru ? "1" : "0";
  if (name == "runtime") return options.user_runtime ? "user" : "kernel";
  if (name == "systemtap_privilege") return "stapdev";
  if (name == "systemtap_v") {
    return options.compatible.empty() ? std::string(kLanguageVersion) : options.compatible;
  }
  // A device may have no record of its configuration, and this one is known without.
  if (name == "CONFIG_64BIT") return target.architecture().word_size == 8 ? "y" : "";
  return target.config(name);
}

}  // namespace

ConditionLookup make_condition_lookup(const CompileOptions& options, target::Target& target) {
  return [&](const Token& name) {
    return ask_at(name.location, [&] { return condition_value(name.text, options, target); });
  };
}

}  // namespace tapvm
