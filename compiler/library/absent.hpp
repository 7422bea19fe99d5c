// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string_view>

namespace tapvm {

// Why the library leaves out one of SystemTap's names, such as "socket.readv" or "name()".
std::optional<std::string_view> reason_for_absence(std::string_view name);

}  // namespace tapvm
