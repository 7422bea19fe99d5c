// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>

#include "compiler/sema/model/provider.hpp"
#include "compiler/target/target.hpp"

namespace tapvm::probes {

// kernel.data and process.data
std::unique_ptr<ProbeProvider> make_watchpoint_provider(target::Target& target);

}  // namespace tapvm::probes
