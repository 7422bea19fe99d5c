// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Meeting the header argument of @cast from debug information, since no header is ever read.

#include <optional>
#include <string_view>

#include "compiler/target/model/type.hpp"
#include "compiler/target/target.hpp"

namespace tapvm::probes {

// For "kernel<scsi/scsi_device.h>": the type as a module named like a word of that path has it.
std::optional<target::Type> type_in_header_modules(target::Target& target,
                                                   std::string_view argument,
                                                   std::string_view type);

// For "<sys/time.h>": the kernel's twin of the C library's type, where the ABI makes them alike.
std::optional<target::Type> kernel_twin(target::Target& target, std::string_view argument,
                                        std::string_view type);

}  // namespace tapvm::probes
