// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string_view>
#include <variant>

namespace tapvm::loader {

using ScriptValue = std::variant<std::int64_t, std::string_view>;

}  // namespace tapvm::loader
