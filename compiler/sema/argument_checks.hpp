// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/sema/model/program.hpp"

namespace tapvm {

// int_arg() and its kin ask __tvm_has_arguments() before they read a register. Marks the sites
// where the answer is no; and if no handler can get that answer, removes the question, so it costs
// nothing.
void settle_argument_checks(Program& program);

// The tapset keeps what regparm() was given in a global, which must last for one hit only. Where
// nothing sets it, it becomes a constant and costs no lock.
void settle_regparm(Program& program);

}  // namespace tapvm
