// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// What sema can list: each function returns whole lines.

#include <string>

#include "compiler/sema/model/context.hpp"
#include "compiler/sema/model/program.hpp"

namespace tapvm {

// -p2
std::string list_program(const Program& program);

// -l, and with `variables` -L. Reports a point that matches nothing.
std::string list_probes(const ProbeDecl& probe, bool variables, const SemaContext& context);

std::string list_functions(const SemaContext& context);
std::string list_aliases(const SemaContext& context);
std::string list_probe_types(const Providers& providers);

}  // namespace tapvm
