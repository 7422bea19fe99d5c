// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// What sema can list. Each text is whole lines.

#include <map>
#include <string>
#include <vector>

#include "compiler/sema/model/context.hpp"
#include "compiler/sema/model/program.hpp"
#include "compiler/sema/points/search.hpp"

namespace tapvm {

// -p2
std::string list_program(const Program& program);

// -l, and with `variables` -L. Reports a point that matches nothing.
std::string list_probes(const ProbeDecl& probe, bool variables, const SearchReach& reach,
                        const SemaContext& context);

// By the name of each point that compiles: if `variables`, those that all of its sites have.
using PointVariables = std::map<std::string, std::vector<std::string>>;
PointVariables variables_of_points(const ProbeDecl& probe,
                                   const std::vector<Derivation>& derivations, bool variables,
                                   const SemaContext& context);

std::string list_functions(const SemaContext& context);
std::string list_aliases(const SemaContext& context);
std::string list_probe_types(const Providers& providers);

}  // namespace tapvm
