// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "compiler/target/object/object.hpp"

namespace tapvm::probes {

// Whether a probe at `address`, in `function`, could harm the machine or would be refused by the
// kernel. Completes "cannot be probed: ...".
std::optional<std::string> why_unsafe(target::Object& object, target::Address address,
                                      std::string_view function, bool returns);

}  // namespace tapvm::probes
