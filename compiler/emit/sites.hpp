// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/ir/ir.hpp"
#include "compiler/sema/site.hpp"

namespace tapvm::emission {

// Not for SiteKind::kNever.
tvm_probe_kind kind_of(const Site& site);
tvm_probe_kind kind_of(const ir::Probe& probe);

// Every site of every probe, in the order in which those that share an event run.
std::vector<std::pair<const ir::Probe*, const Site*>> ordered_sites(const ir::Module& module);

}  // namespace tapvm::emission
