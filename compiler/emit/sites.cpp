// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/emit/sites.hpp"

#include <algorithm>

#include "compiler/diagnostics/diagnostic.hpp"
#include "compiler/sema/program.hpp"

namespace tapvm::emission {

tvm_probe_kind kind_of(const Site& site) {
  if (site.kind == SiteKind::kNever) {
    throw CompileError("internal error: a 'never' probe was given a site");
  }
  return static_cast<tvm_probe_kind>(site.kind);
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
