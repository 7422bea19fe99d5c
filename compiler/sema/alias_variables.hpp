// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/sema/model/context.hpp"
#include "compiler/sema/points/expander.hpp"

namespace tapvm {

struct AliasVariables {
  std::vector<std::string> usable;  // Each as "NAME:TYPE".
  std::optional<Diagnostic> fault;  // Why no handler at all compiles there.
};

// By derivation: the variables that its aliases set, and that compile at each of its sites.
std::vector<AliasVariables> alias_variables(const ProbeDecl& probe,
                                            const std::vector<Derivation>& derivations,
                                            const SemaContext& context);

}  // namespace tapvm
