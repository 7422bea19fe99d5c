// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/providers.hpp"

#include "compiler/probes/events/requests.hpp"
#include "compiler/probes/events/sampling.hpp"
#include "compiler/probes/events/watchpoints.hpp"
#include "compiler/probes/points/absolute_provider.hpp"
#include "compiler/probes/points/code_provider.hpp"
#include "compiler/probes/points/kprobe_provider.hpp"
#include "compiler/probes/points/netfilter_provider.hpp"
#include "compiler/probes/points/trace_provider.hpp"
#include "compiler/probes/syscalls/provider.hpp"
#include "compiler/probes/user/code_provider.hpp"
#include "compiler/probes/user/task_provider.hpp"
#include "compiler/probes/values/scope.hpp"

namespace tapvm {

void add_kernel_providers(Providers& providers, target::Target& target, bool guru) {
  providers.probes.push_back(probes::make_absolute_provider(target, guru));
  providers.probes.push_back(probes::make_code_provider(target));
  providers.probes.push_back(probes::make_kprobe_provider(target));
  providers.probes.push_back(probes::make_trace_provider(target));
  providers.probes.push_back(probes::make_syscall_provider(target));
  providers.probes.push_back(probes::make_netfilter_provider(target));
  providers.probes.push_back(probes::make_user_code_provider(target, guru));
  providers.probes.push_back(probes::make_task_provider(target));
  providers.global_scope = probes::make_global_scope(target);
  providers.probes.push_back(probes::make_sampling_provider(target));
  providers.probes.push_back(probes::make_watchpoint_provider(target));
  providers.probes.push_back(probes::make_request_provider(providers.global_scope));
}

}  // namespace tapvm
