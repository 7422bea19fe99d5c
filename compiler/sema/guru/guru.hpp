// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Guru mode, for a program that is elaborated.

#include <string>
#include <utility>
#include <vector>

#include "compiler/sema/model/context.hpp"
#include "compiler/sema/model/program.hpp"

namespace tapvm {

// Reports each place in the user's text that is allowed only with -g.
void refuse_guru_code(const Program& program, const SemaContext& context);

// Replaces embedded C by the intrinsics that call it. Returns the settings that hold its text.
std::vector<std::pair<std::string, std::string>> extract_embedded_c(Program& program,
                                                                    const SemaContext& context);

}  // namespace tapvm
