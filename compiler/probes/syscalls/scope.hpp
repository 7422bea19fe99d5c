// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <vector>

#include "compiler/probes/syscalls/table.hpp"
#include "compiler/probes/values/scope.hpp"

namespace tapvm::probes::syscalls {

// The calls that one probe point names. Each has the variables of all.
using Group = std::shared_ptr<const std::vector<Call>>;

// What a handler sees at call `index` of a group. With no group, at a site for every call.
ScopePtr make_scope(target::Target& target, Group group, std::size_t index, bool returns);

}  // namespace tapvm::probes::syscalls
