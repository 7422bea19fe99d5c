// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/emit/image.hpp"

namespace tapvm::emission {

// Fills in the image's source locations from its origins.
void add_locations(Image& image, const SourceManager& sources);

}  // namespace tapvm::emission
