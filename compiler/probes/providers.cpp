// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/providers.hpp"

#include "compiler/probes/points/code_provider.hpp"
#include "compiler/probes/points/kprobe_provider.hpp"
#include "compiler/probes/points/trace_provider.hpp"
#include "compiler/probes/values/scope.hpp"

namespace tapvm {

void add_kernel_providers(Providers& providers, target::Target& target) {
  providers.probes.push_back(probes::make_code_provider(target));
  providers.probes.push_back(probes::make_kprobe_provider(target));
  providers.probes.push_back(probes::make_trace_provider(target));
  providers.global_scope = probes::make_global_scope(target);
}

}  // namespace tapvm
