// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "kvm-module/kernels.h"
#include "kvm-module/tapvm.h"
#include "loader/base/descriptor.hpp"
#include "loader/program/program.hpp"

namespace tapvm::loader {

enum class KernelSupport { kTooOld, kSupported, kUntested };

// Of a kernel's release, as `uname -r` gives it.
KernelSupport support_for(const std::string& release);
std::string how_to_get_module(const std::string& release);

// Opens the module's device, loading the module if need be. A failure names its cause and cure.
Descriptor open_device();

tapvm_version module_version(int device);

// Throws unless a module of this version can run the program.
void require_capable_module(const tapvm_version& version, const Program& program);

// The cure for a module that lacks this kind of probe.
std::string how_to_get(std::string_view probe_kind);

inline constexpr char kLockdownFile[] = "/sys/kernel/security/lockdown";
inline constexpr char kLockdownCure[] =
    "boot without lockdown=, or turn off Secure Boot, which turns it on";
// The mode in force, such as "integrity", or "" if the kernel is not locked down.
std::string lockdown_mode();

// Why the kernel answered EPERM or EACCES.
Failure permission_failure();

}  // namespace tapvm::loader
