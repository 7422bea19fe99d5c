// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The runtime that native modules are compiled against. embed_runtime.py writes the definitions.

#include <span>
#include <string_view>

#include "compiler/library/packed_file.hpp"

namespace tapvm::native {

// Their paths are from the top of the tree.
std::span<const PackedFile> runtime_headers();

// A C constant. tapvm.ko has the same one if it was built from the same sources.
std::string_view runtime_id();

}  // namespace tapvm::native
