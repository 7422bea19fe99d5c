// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "kvm-module/tapvm.h"
#include "loader/base/descriptor.hpp"
#include "loader/program/program.hpp"

namespace tapvm::loader {

// Opens the module's device, loading the module if need be. A failure names its cause and cure.
Descriptor open_device();

// Throws unless a module of this version can run the program.
void require_capable_module(const tapvm_version& version, const Program& program);

// Why the kernel answered EPERM or EACCES.
Failure permission_failure();

}  // namespace tapvm::loader
