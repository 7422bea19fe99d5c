// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>

#include "compiler/sema/model/provider.hpp"
#include "compiler/target/target.hpp"

namespace tapvm::probes {

// kprobe.function and kprobe.module().function: probes placed by symbol alone.
std::unique_ptr<ProbeProvider> make_kprobe_provider(target::Target& target);

}  // namespace tapvm::probes
