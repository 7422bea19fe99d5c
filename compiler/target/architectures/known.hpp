// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>

#include "compiler/target/architectures/architecture.hpp"

namespace tapvm::target {

extern const Architecture kX86;
extern const Architecture kI386;
extern const Architecture kArm;
extern const Architecture kArm64;
extern const Architecture kRiscv64;

inline constexpr std::array kKnownArchitectures{&kX86, &kI386, &kArm, &kArm64, &kRiscv64};

}  // namespace tapvm::target
