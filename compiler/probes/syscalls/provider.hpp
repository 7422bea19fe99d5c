// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>

#include "compiler/library/alias_family.hpp"
#include "compiler/sema/model/provider.hpp"
#include "compiler/target/target.hpp"

namespace tapvm::probes {

// kernel.syscall("NAME"), its other spelling tp_syscall("NAME"), and their .return
std::unique_ptr<ProbeProvider> make_syscall_provider(target::Target& target);

// syscall.NAME and its .return, which stand for those. SystemTap has a prefix for each of its ways
// to reach a call, such as nd_syscall and tp_syscall, and here they all mean the same.
std::unique_ptr<AliasFamily> make_syscall_aliases(target::Target& target);

}  // namespace tapvm::probes
