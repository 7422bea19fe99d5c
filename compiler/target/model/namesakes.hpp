// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/target/model/provider.hpp"

namespace tapvm::target {

/// BTF knows functions only by name. Whether the first prototype of a symbol's name is sure to be
/// its own, and not that of a namesake in another file.
[[nodiscard]] bool surely_describes(Provider& provider, const std::vector<Prototype>& prototypes,
                                    const Symbol& symbol);

}  // namespace tapvm::target
