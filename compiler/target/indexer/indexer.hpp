// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "compiler/target/search/options.hpp"

namespace tapvm::target {

class Finder;

/// Implements Target::make_index.
void write_index(Finder& finder, const std::string& path, const Progress& progress);

}  // namespace tapvm::target
