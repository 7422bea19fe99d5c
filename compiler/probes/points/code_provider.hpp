// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>

#include "compiler/sema/model/provider.hpp"
#include "compiler/target/target.hpp"

namespace tapvm::probes {

// The function and statement probes of `kernel` and `module()`.
std::unique_ptr<ProbeProvider> make_code_provider(target::Target& target);

}  // namespace tapvm::probes
