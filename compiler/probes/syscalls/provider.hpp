// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>

#include "compiler/library/alias_family.hpp"
#include "compiler/sema/model/provider.hpp"
#include "compiler/target/target.hpp"

namespace tapvm::probes {

// kernel.syscall("NAME") and its .return
std::unique_ptr<ProbeProvider> make_syscall_provider(target::Target& target);

// syscall.NAME, nd_syscall.NAME and tp_syscall.NAME, and their .return, which stand for those.
std::unique_ptr<AliasFamily> make_syscall_aliases(target::Target& target);

}  // namespace tapvm::probes
