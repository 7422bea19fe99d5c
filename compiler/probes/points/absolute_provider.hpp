// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>

#include "compiler/sema/model/provider.hpp"
#include "compiler/target/target.hpp"

namespace tapvm::probes {

// `.statement(ADDRESS).absolute`: any instruction, by its address in the running kernel.
std::unique_ptr<ProbeProvider> make_absolute_provider(target::Target& target, bool guru);

}  // namespace tapvm::probes
