// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/emit/sites.hpp"

#include <algorithm>

#include "compiler/diagnostics/diagnostic.hpp"
#include "compiler/sema/program.hpp"

namespace tapvm::emission {

tvm_probe_kind kind_of(const Site& site) {
  switch (site.kind) {
    case SiteKind::kBegin:
      return TVM_PROBE_BEGIN;
    case SiteKind::kEnd:
      return TVM_PROBE_END;
    case SiteKind::kError:
      return TVM_PROBE_ERROR;
    case SiteKind::kTimer:
      return TVM_PROBE_TIMER;
    case SiteKind::kJiffies:
      return TVM_PROBE_JIFFIES;
    case SiteKind::kKprobe:
      return TVM_PROBE_KPROBE;
    case SiteKind::kKretprobe:
      return TVM_PROBE_KRETPROBE;
    case SiteKind::kNever:
      break;
  }
  throw CompileError("internal error: a 'never' probe was given a site");
}

tvm_probe_kind kind_of(const ir::Probe& probe) {
  return kind_of(probe.handler->sites.front());
}

std::vector<std::pair<const ir::Probe*, const Site*>> ordered_sites(const ir::Module& module) {
  std::vector<std::pair<const ir::Probe*, const Site*>> sites;
  for (const ir::Probe& probe : module.probes) {
    for (const Site& site : probe.handler->sites) sites.emplace_back(&probe, &site);
  }
  std::stable_sort(sites.begin(), sites.end(), [](const auto& left, const auto& right) {
    return left.second->sequence < right.second->sequence;
  });
  return sites;
}

}  // namespace tapvm::emission
