// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>

#include "compiler/sema/model/provider.hpp"

namespace tapvm::probes {

// Probes that answer a process: procfs, and what the `input` aliases stand on. `outer` answers for
// every target expression but `$value`.
std::unique_ptr<ProbeProvider> make_request_provider(std::shared_ptr<const TargetScope> outer);

}  // namespace tapvm::probes
