// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/user/task_provider.hpp"

#include <fmt/core.h>

#include "bytecode/format/image.h"
#include "compiler/probes/points/site_list.hpp"
#include "compiler/probes/user/plain_scope.hpp"
#include "compiler/probes/user/processes.hpp"
#include "compiler/probes/values/lower.hpp"

namespace tapvm::probes {
namespace {

ScopePtr system_call_scope(target::Target& target, bool returns) {
  constexpr unsigned kArguments = TVM_SYSCALL_COMPAT - TVM_SYSCALL_ARGUMENTS;
  PlainContext context{.outer = make_global_scope(target)};
  const auto add_signed = [&](const char* name, unsigned word) {
    const auto value = [&target, word] {
      return extend(event_word(word), target.architecture().word_size * 8, true);
    };
    context.variables.push_back({name, value});
  };
  add_signed("$syscall", TVM_SYSCALL_NUMBER);
  for (unsigned i = 0; i < kArguments; ++i) {
    context.variables.push_back(
        {fmt::format("$arg{}", i + 1), [i] { return event_word(TVM_SYSCALL_ARGUMENTS + i); }});
  }
  if (returns) {
    add_signed("$return", TVM_SYSCALL_RESULT);
    context.entry = system_call_scope(target, false);
  }
  return make_plain_scope(std::move(context));
}

class TaskProvider final : public ProbeProvider {
 public:
  explicit TaskProvider(target::Target& target) : target_(target) {}

  std::vector<std::string> patterns() const override {
    std::vector<std::string> all;
    for (const std::string head : kProcessHeads) {
      for (const char* event :
           {".begin", ".end", ".thread.begin", ".thread.end", ".syscall", ".syscall.return"}) {
        all.push_back(head + event);
      }
    }
    return all;
  }

  std::vector<ResolvedSite> resolve(const ProbePoint& point, Diagnostics&) override {
    const auto has = [&](std::string_view name) { return point.find(name) != nullptr; };
    ResolvedSite event{{.kind = SiteKind::kProcess, .flags = TVM_SITE_SELECTS}, nullptr};
    if (has("syscall")) {
      event.site.kind = has("return") ? SiteKind::kSysreturn : SiteKind::kSyscall;
      event.site.amount = TVM_SYSCALL_EVERY_CALL;
      event.site.spread = TVM_SYSCALL_BOTH_ABIS;
      event.scope = system_call_scope(target_, has("return"));
    } else {
      event.site.amount =
          (has("end") ? TVM_PROCESS_END : 0) | (has("thread") ? TVM_PROCESS_THREAD : 0);
    }
    std::vector<ResolvedSite> sites;
    for (const Processes& processes : select_tasks(target_, point.components.front())) {
      Site& site = sites.emplace_back(event).site;
      site.module = processes.selector;
      site.point = processes.head + SiteList(point).suffix(1);
    }
    return sites;
  }

 private:
  target::Target& target_;
};

}  // namespace

std::unique_ptr<ProbeProvider> make_task_provider(target::Target& target) {
  return std::make_unique<TaskProvider>(target);
}

}  // namespace tapvm::probes
