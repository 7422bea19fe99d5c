// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>

#include "compiler/sema/model/provider.hpp"
#include "compiler/target/target.hpp"

namespace tapvm::probes {

// Functions, statements, markers and PLT entries of programs and libraries.
std::unique_ptr<ProbeProvider> make_user_code_provider(target::Target& target, bool guru);

}  // namespace tapvm::probes
