// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/probes/values/place.hpp"

namespace tapvm::probes {

// Carries out an assignment to a place that `reader` has walked to. It yields the new value.
Expr store(Reader& reader, Place place, Assignment& assignment);

}  // namespace tapvm::probes
