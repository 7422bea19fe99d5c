// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/syscalls/provider.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bytecode/isa/isa.h"
#include "compiler/diagnostics/text.hpp"
#include "compiler/probes/syscalls/scope.hpp"
#include "compiler/syntax/build.hpp"

namespace tapvm::probes {
namespace {

using syscalls::Call;

constexpr std::string_view kFamilies[] = {"dw_syscall.", "nd1_syscall.", "nd2_syscall.",
                                          "nd_syscall.", "syscall.",     "tp_syscall."};
constexpr std::string_view kReturn = ".return";

class SyscallProvider final : public ProbeProvider {
 public:
  explicit SyscallProvider(target::Target& target) : target_(target) {}

  std::vector<std::string> patterns() const override {
    return {"kernel.syscall(string)", "kernel.syscall(string).return",
            "kernel.syscall(string).return.maxactive(number)", "tp_syscall(string)",
            "tp_syscall(string).return"};
  }

  std::vector<ResolvedSite> resolve(const ProbePoint& point, Diagnostics&) override {
    const std::string& name =
        point.components[point.components[0].name == "kernel" ? 1 : 0].argument.text;
    const bool returns = point.find("return") != nullptr;
    if (name == "*") {
      return {{site(name, returns, TVM_SYSCALL_EVERY_CALL, TVM_SYSCALL_BOTH_ABIS),
               syscalls::make_scope(target_, nullptr, 0, returns)}};
    }
    syscalls::Selection selection = syscalls::select(name, abis());
    if (selection.calls.empty()) throw no_such_call(name);
    const auto group = std::make_shared<const std::vector<Call>>(std::move(selection.calls));
    std::vector<ResolvedSite> sites;
    sites.reserve(group->size());
    for (const Call& call : *group) {
      const std::string own =
          call.kernel != nullptr ? call.kernel->name : fmt::format("syscall_{}", call.number);
      sites.push_back({site(own, returns, call.number, call.abi->is_compat ? 1 : 0),
                       syscalls::make_scope(target_, group, sites.size(), returns),
                       selection.is_secondary});
      // The tapset takes `name` from this, so that one handler can serve all calls.
      sites.back().site.function = std::string("sys_").append(own);
    }
    return sites;
  }

 private:
  std::span<const syscalls::Abi> abis() const { return syscalls::abis_of(target_.architecture()); }

  static Site site(const std::string& name, bool returns, std::int64_t number, std::int64_t abi) {
    std::string point("kernel.syscall(\"");
    point.append(name).append("\")").append(returns ? kReturn : "");
    return {.kind = returns ? SiteKind::kSysreturn : SiteKind::kSyscall,
            .amount = number,
            .spread = abi,
            .point = std::move(point)};
  }

  CompileError no_such_call(const std::string& name) const {
    CompileError error(
        fmt::format("{} has no system call {}", target_.architecture().name, quote(name)));
    if (syscalls::is_known(name)) {
      return std::move(error).hint("other architectures do; a '?' after the probe point skips it");
    }
    const std::vector<std::string_view> names = syscalls::primary_names(abis());
    return std::move(error)
        .hint(suggest(name, {names.begin(), names.end()}))
        .hint("tapvm -l 'syscall.*' lists them; wildcards go in that form");
  }

  target::Target& target_;
};

class SyscallAliases final : public AliasFamily {
 public:
  explicit SyscallAliases(target::Target& target) : target_(target) {}

  std::string_view title() const override { return "<system calls>"; }

  void add_names(std::string_view prefix, std::vector<std::string>& names) const override {
    for (const std::string_view family : kFamilies) {
      if (!family.starts_with(prefix) && !prefix.starts_with(family)) continue;
      if (primary_.empty()) {
        primary_ = syscalls::primary_names(syscalls::abis_of(target_.architecture()));
      }
      for (const std::string_view call : primary_) {
        std::string name = std::string(family).append(call);
        if (name.starts_with(prefix)) names.push_back(name);
        if (name.append(kReturn).starts_with(prefix)) names.push_back(std::move(name));
      }
    }
  }

  std::optional<ProbePoint> meaning(std::string_view name) const override {
    const auto starts = [&](std::string_view family) { return name.starts_with(family); };
    if (std::ranges::none_of(kFamilies, starts)) return std::nullopt;
    name.remove_prefix(name.find('.') + 1);
    const bool returns = name.ends_with(kReturn);
    if (returns) name.remove_suffix(kReturn.size());
    if (!std::ranges::binary_search(primary_, name) && !syscalls::is_known(name)) {
      return std::nullopt;
    }
    ProbePoint point;
    point.components =
        build::list(Component{"kernel"}, Component{"syscall", build::string(std::string(name))});
    if (returns) point.components.push_back({"return"});
    return point;
  }

 private:
  target::Target& target_;
  mutable std::vector<std::string_view> primary_;  // Filled by the first wildcard.
};

}  // namespace

std::unique_ptr<ProbeProvider> make_syscall_provider(target::Target& target) {
  return std::make_unique<SyscallProvider>(target);
}

std::unique_ptr<AliasFamily> make_syscall_aliases(target::Target& target) {
  return std::make_unique<SyscallAliases>(target);
}

}  // namespace tapvm::probes
