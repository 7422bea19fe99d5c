// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>

#include "compiler/sema/model/provider.hpp"
#include "compiler/target/object/object.hpp"
#include "compiler/target/target.hpp"

namespace tapvm::probes {

using ScopePtr = std::shared_ptr<const TargetScope>;

// Knows @cast, @var and @const, but no context variables.
ScopePtr make_global_scope(target::Target& target);

// The same for a probe placed by symbol. `object` may be null.
ScopePtr make_symbol_scope(target::Target& target, target::Object* object, bool returns);

// Knows the variables at a site too; if `returns`, as they are when its function returns.
ScopePtr make_site_scope(target::Target& target, target::Object& object, target::Site site,
                         bool returns);

}  // namespace tapvm::probes
