// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>

#include "compiler/sema/model/provider.hpp"
#include "compiler/target/target.hpp"

namespace tapvm::probes {

// timer.profile and perf.type(N).config(N).
std::unique_ptr<ProbeProvider> make_sampling_provider(target::Target& target);

}  // namespace tapvm::probes
