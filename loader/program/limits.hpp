// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bytecode/format/abi.h"
#include "loader/program/settings.hpp"

namespace tapvm::loader {

inline constexpr u32 kMaxBufferMegabytes = 4095;

// Whether -DNAME is one that tapvm acts on, or knows to be needless.
bool is_known_define(std::string_view name);

// Records "-D NAME[=VALUE]". Throws if the value does not suit the name. Returns a warning if the
// name is unknown, and otherwise "".
std::string add_define(std::string_view definition, Settings& settings);

// The value of -DNAME, if it was given.
std::optional<u32> defined_limit(const Settings& settings, std::string_view name);
// The value of a numeric setting, if there is one. Throws if it is not a number.
std::optional<u64> number_setting(const Settings& settings, std::string_view key);

// The parameters that the settings ask for.
tvm_parameters requested_parameters(const Settings& settings);

// A sentence for each limit that the user chose and the runtime changed.
std::vector<std::string> changed_limits(const Settings& settings, const tvm_parameters& in_force);

}  // namespace tapvm::loader
